// The queue of uncertain pairs, and why two records are one or are not.

import { get, write } from "./api.js";
import { address, h, link } from "./dom.js";
import { badge, card, decimal, faint, field, form, heading, nextPage, orNone, redraw, table } from "./widgets.js";

export const pairAddress = (a, b) => address("pairs", null, { a, b });

export const pairs = (_, query) => (query.a && query.b ? explanation(query.a, query.b) : queue(query));

const state = (pair) => (pair.same_cluster ? badge("merged", "positive") : badge("kept apart", "pending"));

async function queue(query) {
  const found = await get(["pairs", "uncertain"], { limit: 20, cursor: query.cursor });
  const side = (record) => h("div",
    h("h3", link("objects", record.id, record.name)),
    h("div", faint(record.address, record.city, record.phone)),
    faint(record.id, record.category, record.url));
  const item = (pair) => h("article.item",
    h("p.row", state(pair), faint(`score ${decimal(pair.score)}`), h("a", { href: pairAddress(pair.a.id, pair.b.id) }, "Why")),
    h("div.halves", side(pair.a), side(pair.b)),
    decisionForm(pair.a.id, pair.b.id));
  return [
    heading("Uncertain pairs", faint("Records whose score is near the threshold, and on which nobody has decided.")),
    card(null, orNone(found.items.map(item), "No pair is in doubt."), nextPage("pairs", null, {}, found.next)),
  ];
}

async function explanation(a, b) {
  const why = await get(["pairs", a, b]);
  const value = (given) => [given ?? []].flat().join(", ");
  const weight = (number) => badge(`${number > 0 ? "+" : ""}${number.toFixed(2)}`, number > 0 ? "positive" : number < 0 ? "negative" : null);
  const row = (one) => [one.field, value(one.a), value(one.b), weight(one.contribution)];
  return [
    heading(why.same_cluster ? "Why they are one" : "Why they are apart", state(why), why.reason),
    card(`Score ${decimal(why.score)}, against a threshold of ${decimal(why.threshold)}`,
      table(["Field", link("objects", a), link("objects", b), "Log-odds"],
        [["before any field", "", "", weight(why.base)], ...why.fields.map(row)]),
      why.path.length > 0 && h("p", "Joined through ", why.path.join(" → "))),
    card("Decision", faint("A decision outranks the score."), decisionForm(a, b, why.decision != null)),
  ];
}

function decisionForm(a, b, decided = false) {
  const path = ["pairs", a, b];
  const decide = ({ same, note }) =>
    (same ? write("PUT", path, { same: same === "true", note: note || null }) : write("DELETE", path)).then(redraw);
  return form("form.row", decide,
    h("button", { disabled: true, hidden: true }), // so that Enter in the field decides nothing
    field("note", "Note"),
    h("button", { name: "same", value: "true" }, "Same"),
    h("button", { name: "same", value: "false" }, "Different"),
    decided && h("button", "Withdraw"));
}
