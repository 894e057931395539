// One review with the reasons for its status, beside its original if it is a duplicate.

import { find, get, nameObjects, write } from "./api.js";
import { h, link, outside } from "./dom.js";
import { locate, marked } from "./passages.js";
import { badge, card, decimal, facts, faint, field, form, heading, redraw, spaced, stars, table } from "./widgets.js";

export async function review(id) {
  const [found, mayModerate] = await Promise.all([get(["reviews", id]), find("moderation", { limit: 1 })]);
  const original = found.duplicate_of && (await find(["reviews", found.duplicate_of]));
  await nameObjects([found, original].filter(Boolean));
  const own = reviewBody(found, (name) => found.passages.filter((passage) => passage.field === name));
  const member = (one) => [
    link("reviews", one.id), badge(one.status, one.status), spaced(one.relation ?? "original"), decimal(one.similarity),
  ];
  return [
    heading(`Review ${found.id}`, verdict(found)),
    original
      ? h("div.halves",
        card("This review", own),
        card("Its original", reviewBody(original, (name) => locate(original[name], found.passages))))
      : card(null, own),
    h("div.halves",
      card("Findings", facts({
        language: found.lang,
        sentiment: decimal(found.sentiment),
        aspects: (found.aspects ?? []).map((aspect) => [badge(`${aspect.name}: ${aspect.polarity}`, aspect.polarity), " "]),
        "found at": found.url && outside(found.url),
        version: found.updated_at,
      })),
      mayModerate && card("Moderation",
        found.moderation
          ? h("p", `Decided: ${found.moderation.action}. `, faint(found.moderation.reason, found.moderation.moderator))
          : faint("Nobody has decided on it. A decision outranks every check."),
        moderationForm(found))),
    found.group && card("Its group", table(["Review", "Status", "Relation", "Similarity"], found.group.members.map(member))),
  ];
}

/** A review's status, and the reasons for it. */
export function verdict(found) {
  const reasons = [...new Set([...found.reasons, ...found.flags])];
  return [badge(found.status, found.status), reasons.map((reason) => badge(spaced(reason).replace(":", ": ")))];
}

/** `spans` gives the places to mark in a field, by its name. */
export function reviewBody(found, spans = () => []) {
  const part = (name, selector, label) =>
    found[name] && h(selector, { lang: found.lang }, label && faint(label), marked(found[name], spans(name)));
  return [
    h("div.row",
      found.rating != null && stars((5 * found.rating) / found.best),
      h("h3", found.object_id ? link("objects", found.object_id, found.object_name) : found.object_name)),
    part("title", "h3"), part("text", "p.text"), part("pros", "p.text", "Pros: "), part("cons", "p.text", "Cons: "),
    h("div.row", faint(found.author, found.published_at?.slice(0, 10)), h("span.faint", link("reviews", found.id))),
  ];
}

export function moderationForm(found) {
  const { id, version } = found.incident ?? found;
  const path = [found.incident ? "incidents" : "reviews", id, "moderation"];
  const decide = (values) => (values.action ? write("POST", path, { ...values, version }) : write("DELETE", path)).then(redraw);
  return form("form.row", decide,
    h("button", { disabled: true, hidden: true }), // so that Enter in the field decides nothing
    field("reason", "Reason", { required: true }),
    h("button", { name: "action", value: "publish" }, "Publish"),
    h("button", { name: "action", value: "hide" }, "Hide"),
    found.moderation && h("button", { formnovalidate: true }, "Withdraw"));
}
