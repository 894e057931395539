// One page, beside its original if it is a duplicate.

import { find, get } from "./api.js";
import { h, link, outside } from "./dom.js";
import { pager } from "./navigation.js";
import { marked } from "./passages.js";
import { backlinkTable } from "./sites.js";
import { readable } from "./urls.js";
import { badge, card, faint, heading, spaced } from "./widgets.js";

export async function page(url, query) {
  const [found, links] = await Promise.all([
    find(["pages", url]), get("backlinks", { url, limit: 50, cursor: query.cursor }),
  ]);
  const linksCard = card("Links to this page", backlinkTable(links.links), pager("pages", url, query, links.next));
  if (!found) {
    return [
      heading(readable(url), outside(url)),
      card(null, "The text of this page is not stored. A link can be known without it, as when links are imported."),
      linksCard,
    ];
  }
  const [original, shared] = found.duplicate_of
    ? await Promise.all([find(["pages", found.duplicate_of]), get(["pages", url, "passages"])]) : [];
  const text = (one, spans = []) => (one.text ? h("p.text", { lang: one.lang }, marked(one.text, spans)) : faint("It has no text."));
  return [
    heading(found.title || readable(found.id),
      outside(found.id),
      found.relation && badge(`duplicate: ${spaced(found.relation)}`, "duplicate"),
      faint(found.lang, found.fetched_at && `fetched ${found.fetched_at.slice(0, 10)}`)),
    original
      ? h("div.halves",
        card("This page", text(found, shared.passages)),
        card("Its original", text(original, shared.original_passages), link("pages", original.id, readable(original.id))))
      : card("Text", text(found)),
    linksCard,
  ];
}
