// One page, beside its original if it is a duplicate.

import { find, get } from "./api.js";
import { h, link, outside } from "./dom.js";
import { locate, marked } from "./passages.js";
import { backlinkTable } from "./sites.js";
import { badge, card, faint, heading, nextPage, spaced } from "./widgets.js";

export async function page(url, query) {
  const [found, links] = await Promise.all([
    get(["pages", url]), get("backlinks", { url, limit: 50, cursor: query.cursor }),
  ]);
  const original = found.duplicate_of && (await find(["pages", found.duplicate_of]));
  const text = (one, other) =>
    one.text && h("p.text", { lang: one.lang }, other?.text ? marked(one.text, locate(one.text, [other])) : one.text);
  return [
    heading(found.title || found.id,
      outside(found.id),
      found.relation && badge(`duplicate: ${spaced(found.relation)}`, "duplicate"),
      faint(found.lang, found.fetched_at && `fetched ${found.fetched_at.slice(0, 10)}`)),
    original
      ? h("div.halves",
        card("This page", text(found, original)),
        card("Its original", text(original, found), link("pages", original.id)))
      : card("Text", text(found)),
    card("Links to this page", backlinkTable(links.links), nextPage("pages", url, {}, links.next)),
  ];
}
