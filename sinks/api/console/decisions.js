// The history of decisions on reviews, links and pairs.

import { clustersOf, find, get, may } from "./api.js";
import { withdraw } from "./deciding.js";
import { address, h, link } from "./dom.js";
import { pageOrFirst, pager } from "./navigation.js";
import { action, keyHints, row } from "./queue.js";
import { badge, card, faint, form, heading, moment, orNone, plural } from "./widgets.js";

const ACTIONS = {
  publish: ["published", "positive"], hide: ["hidden", "negative"], link: ["linked", "positive"],
  unlink: ["left unlinked", "pending"], same: ["same", "positive"], different: ["different", "pending"],
};
const BESIDE_A_RECORD = 5;

export async function decisions(_, query) {
  const about = { review: query.review, object: query.object };
  const found = await pageOrFirst("decisions", null, query, (cursor) => get("decisions", { ...about, limit: 30, cursor }));
  const record = query.review ? link("reviews", query.review) : query.object && link("objects", query.object);
  return [
    heading("Decisions", faint("Those that stand, the newest first."), record && h("span", "On ", record), record && link("decisions", null, "Show all")),
    keyHints(),
    card(null, orNone(await entries(found.items), "No decision stands."), pager("decisions", null, query, found.next)),
  ];
}

/** The latest decisions on a review or a cluster, or nothing for a key that may not see them. */
export async function decisionsCard(about, wanted = () => true) {
  const found = (await may("moderate")) && (await find("decisions", { ...about, limit: BESIDE_A_RECORD }));
  return found && card("Decisions",
    orNone(await entries(found.items.filter(wanted)), found.next ? "None is among the latest." : "No decision stands."),
    h("p", h("a", { href: address("decisions", null, about) }, found.next ? "All of them →" : "In the history →")));
}

async function entries(found) {
  const clusters = await clustersOf(found.flatMap((decision) => decision.objects));
  const named = (id) => h("span", link("objects", id, clusters.get(id)?.name), " ", clusters.has(id) && faint(id));
  return found.map((decision) => row(decision.id,
    h("div.row", badge(...ACTIONS[decision.action]), subject(decision, named)),
    decision.reason && h("p.text", decision.reason),
    form("form.row", () => withdraw(decision),
      faint(decision.moderator, decision.key && `key ${decision.key}`, !decision.moderator && !decision.key && "unsigned", moment(decision.decided_at)),
      action("Withdraw", "w"))));
}

function subject({ id, review, reviews, objects, incident }, named) {
  const [a, b] = objects;
  if (b) return [named(a), "and", named(b), h("a", { href: address("pairs", null, { a, b }) }, "Why")];
  const many = reviews ? plural(reviews, "review") : "reviews";
  if (id.startsWith("incident/")) return [link("incidents", incident, `An incident of ${many}`), a && ["on", named(a)]];
  const which = reviews > 1 ? [`${many}, such as`, link("reviews", review)] : link("reviews", review);
  return [which, incident ? link("incidents", incident, "with its incident") : a && ["to", named(a)]];
}
