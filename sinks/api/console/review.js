// One review with the reasons for its status, beside its original if it is a duplicate.

import { find, get, may, nameObjects } from "./api.js";
import { decide } from "./deciding.js";
import { decisionsCard } from "./decisions.js";
import { h, link, outside } from "./dom.js";
import { reply } from "./hits.js";
import { pager } from "./navigation.js";
import { marked } from "./passages.js";
import { action, row } from "./queue.js";
import { linkCard } from "./unlinked.js";
import { badge, card, count, decimal, decisionForm, facts, faint, field, heading, orNone, plural, spaced, stars, table } from "./widgets.js";

export async function review(id) {
  const [found, moderator] = await Promise.all([get(["reviews", id]), may("moderate")]);
  const [original, linking, decided] = await Promise.all([
    found.duplicate_of && find(["reviews", found.duplicate_of]), linkCard(found, moderator), decisionsCard({ review: id }),
  ]);
  await nameObjects([found, original].filter(Boolean));
  const own = reviewBody(found, found.passages);
  return [
    heading(`Review ${found.id}`, verdict(found), found.superseded && badge("its author has a newer vote")),
    original
      ? h("div.halves", card("This review", own),
        card(original.duplicate_of ? "The earlier copy that it matches" : "Its original", reviewBody(original, found.original_passages)))
      : card(null, own),
    h("div.halves",
      card("Findings", facts({
        language: found.lang,
        sentiment: decimal(found.sentiment),
        aspects: (found.aspects ?? []).map((aspect) => [badge(`${aspect.name}: ${aspect.polarity}`, aspect.polarity), " "]),
        resembles: found.resembles && link("reviews", found.resembles),
        photos: found.photos.map((url) => h("div", outside(url))),
        "found at": found.url && outside(found.url),
        version: found.updated_at,
      })),
      moderator && card("Moderation", row(found.id, faint("A decision outranks every check."), moderationForm(found))),
      linking,
      decided),
    found.group && group(found.group),
  ];
}

/** A copy may match an earlier copy rather than the first original, so any member can have copies of its own. */
function group({ members }) {
  const line = (one) => [
    link("reviews", one.id), badge(one.status, one.status), spaced(one.relation ?? "original"), decimal(one.similarity),
    one.copies > 0 && link("copies", one.id, one.copies === 1 ? "1 copy" : `All ${count(one.copies)} copies`),
  ];
  return card("Its group", table(["Review", "Status", "Relation", "Similarity", "Copied by"], members.map(line)));
}

export async function copies(id, query) {
  const found = await get(["reviews", id, "copies"], { limit: 20, cursor: query.cursor });
  await nameObjects(found.items);
  return [
    heading("Copies", "Of the review", link("reviews", id), faint("A copy's own copies are listed on its page.")),
    card(plural(found.total, "review"),
      orNone(found.items.map((one) => h("article.item", h("p.row", verdict(one)), reviewBody(one))), "It has none."),
      pager("copies", id, query, found.next)),
  ];
}

/** A review's status, and the reasons for it. `to` gives the address that a reason leads to. */
export function verdict(found, to = null) {
  const reason = (name) => {
    const label = badge(spaced(name.replace(`${found.status}:`, "")).replace(":", ": "));
    return to ? h("a", { href: to(name) }, label) : label;
  };
  return [badge(found.status, found.status), [...new Set([...found.reasons, ...found.flags])].map(reason)];
}

export function reviewBody(found, passages = []) {
  const part = (name, selector, label) => found[name] &&
    h(selector, { lang: found.lang }, label && faint(label), marked(found[name], passages.filter((one) => one.field === name)));
  const rated = found.rating != null && !(found.rating === 0 && found.best === 5);
  return [
    h("div.row",
      rated && stars((5 * found.rating) / found.best),
      h("h3", found.object_id ? link("objects", found.object_id, found.object_name) : found.object_name)),
    part("title", "h3"), part("text", "p.text"), part("pros", "p.text", "Pros: "), part("cons", "p.text", "Cons: "),
    reply(found.reply),
    h("div.row",
      faint(found.author, found.published_at?.slice(0, 10), found.helpful > 0 && `${found.helpful} found it helpful`),
      h("span.faint", link("reviews", found.id))),
  ];
}

export function moderationForm({ id, version }) {
  const act = (values) => decide(`moderation/${id}`, { ...values, version }, `${id} is ${values.action === "hide" ? "hidden" : "published"}.`);
  return decisionForm(act,
    field("reason", "Reason", { required: true }),
    h("div.answers",
      action("Publish", "p", { name: "action", value: "publish" }),
      action("Hide", "h", { name: "action", value: "hide" })));
}
