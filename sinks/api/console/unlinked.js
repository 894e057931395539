// Reviews that name an object and are linked to none, and deciding which object a review describes.

import { clustersOf, get } from "./api.js";
import { decide } from "./deciding.js";
import { h, link } from "./dom.js";
import { pageOrFirst, pager } from "./navigation.js";
import { action, keyHints, row } from "./queue.js";
import { badge, card, decimal, decisionForm, faint, field, heading, orNone, plural } from "./widgets.js";

const VERDICTS = {
  linked: "linked by the rules", decided: "decided by a person", ambiguous: "several fit", weak: "none fits well",
  no_candidate: "no candidate", no_mention: "it names no object",
};
const CANDIDATES = 5;

export async function unlinked(_, query) {
  const found = await pageOrFirst("unlinked", null, query, (cursor) => get("unlinked", { limit: 20, cursor }));
  const item = (group) => row(group.id,
    h("div.row", h("h3", group.mention.name ?? group.mention.id), badge(VERDICTS[group.verdict], "pending"), faint(plural(group.count, "review"))),
    h("div", mentionDetails(group.mention)),
    h("div.row", group.reviews.map((id) => h("span.faint", link("reviews", id)))),
    linkForm(`mention/${group.id}`, group, group.candidates, plural(group.count, "review")));
  return [
    heading("Unlinked reviews", faint("They name an object that was not found, so they count in no rating. The largest groups come first.")),
    found.items.length > 0 && keyHints(),
    card(null, orNone(found.items.map(item), "No review waits for a link."), pager("unlinked", null, query, found.next)),
  ];
}

const mentionDetails = (mention) => faint(mention.address, mention.city, mention.country, mention.phone ?? [], mention.url ?? []);

/** For one review's page. */
export async function linkCard(review, mayDecide) {
  if (!review.object) return null;
  const report = await get(["reviews", review.id, "link"]);
  const offers = report.offers.flatMap((offer) => offer.candidates).toSorted((a, b) => b.score - a.score).slice(0, CANDIDATES);
  const clusters = await clustersOf(offers.map((offer) => offer.id));
  const candidates = offers.filter((offer) => clusters.has(offer.id)).map((offer) => ({ ...clusters.get(offer.id), score: offer.score }));
  return card("Its object", row(`link ${review.id}`,
    h("div.row", "It names", h("h3", review.object.name ?? review.object.id), badge(VERDICTS[report.verdict])),
    mentionDetails(review.object),
    mayDecide && linkForm(`link/${review.id}`, report, candidates, "The review", review.object_id)));
}

function linkForm(id, { version }, candidates, what, present = null) {
  function act({ choice, other, note }) {
    const target = choice === "none" ? null : choice === "other" ? other.trim() : candidates[choice].id;
    if (target === "") throw new Error("Give the id of any member of the object.");
    const done = target ? `linked to ${candidates[choice]?.name ?? target}` : "left unlinked";
    return decide(id, { object_id: target, note: note || null, version }, `${what}: ${done}.`);
  }
  const candidate = (one, n) => h("div.candidate",
    one.id === present ? badge("linked", "positive") : action("Link", String(n + 1), { name: "choice", value: n }),
    h("div", link("objects", one.id, one.name), " ", faint(one.address, one.city, `score ${decimal(one.score)}`)));
  return decisionForm(act,
    candidates.map(candidate),
    field("note", "Note"),
    field("other", "Another object's id"),
    h("div.answers",
      action("Link to that id", "l", { name: "choice", value: "other" }),
      action(present ? "Unlink" : "Leave unlinked", "n", { name: "choice", value: "none" })));
}
