// The queue of uncertain pairs, and why two records are one or are not.

import { get, may } from "./api.js";
import { decide, pairId } from "./deciding.js";
import { decisionsCard } from "./decisions.js";
import { address, h, link } from "./dom.js";
import { pageOrFirst, pager } from "./navigation.js";
import { action, keyHints, row } from "./queue.js";
import { readable } from "./urls.js";
import { badge, card, decimal, decisionForm, faint, field, heading, orNone, plural, table } from "./widgets.js";

export const pairAddress = (a, b) => address("pairs", null, { a, b });

export const pairs = (_, query) => (query.a && query.b ? explanation(query.a, query.b) : queue(query));

const state = (pair) => (pair.same_cluster ? badge("merged", "positive") : badge("kept apart", "pending"));

async function queue(query) {
  const read = (cursor) => get(["pairs", "uncertain"], { limit: 20, forecast: true, cursor });
  const [found, deciding] = await Promise.all([pageOrFirst("pairs", null, query, read), may("moderate")]);
  const item = ({ a, b, ...pair }) => row(pairId(a.id, b.id),
    h("p.row", state(pair), faint(pair.conflict ?? `score ${decimal(pair.score)}`, pair.note), h("a", { href: pairAddress(a.id, b.id) }, "Why")),
    clusters(a.id, b.id, pair.forecast),
    deciding && pairForm(a.id, b.id, pair.forecast));
  return [
    heading("Uncertain pairs", faint("Records that the rules are unsure about, and on which nobody has decided.")),
    deciding && found.items.length > 0 && keyHints(),
    card(null, orNone(found.items.map(item), "No pair is in doubt."), pager("pairs", null, query, found.next)),
  ];
}

async function explanation(a, b) {
  const [why, deciding] = await Promise.all([get(["pairs", a, b], { forecast: true }), may("moderate")]);
  const value = (given) => [given ?? []].flat().join(", ");
  const weight = (number) => badge(`${number > 0 ? "+" : ""}${number.toFixed(2)}`, number > 0 ? "positive" : number < 0 ? "negative" : null);
  const given = why.fields.filter((one) => value(one.a) || value(one.b) || one.contribution);
  const line = (one) => [one.field, value(one.a), value(one.b), weight(one.contribution)];
  return [
    heading(why.same_cluster ? "Why they are one" : "Why they are apart", state(why), why.reason),
    card(null, row(pairId(a, b), clusters(a, b, why.forecast), deciding && pairForm(a, b, why.forecast))),
    card(`Score ${decimal(why.score)}, against a threshold of ${decimal(why.threshold)}`,
      table(["Field", a, b, "Log-odds"], [["before any field", "", "", weight(why.base)], ...given.map(line)]),
      why.path.length > 0 && h("p", "Joined through ", why.path.join(" → "))),
    await decisionsCard({ object: a }),
  ];
}

/** Each record of the pair, above the others of its cluster. */
function clusters(a, b, forecast) {
  const details = (one) => faint(one.id, one.address, one.city, one.phone ?? [], one.category ?? [], (one.url ?? []).map(readable));
  const others = (cluster, title) => {
    const rest = cluster.filter((one) => one.id !== a && one.id !== b);
    return rest.length > 0 && h("div.members", faint(`${title} ${plural(rest.length, "more record")}:`),
      rest.map((one) => h("div", link("objects", one.id, one.name), " ", details(one))));
  };
  const together = forecast.clusters.length === 1;
  const side = (id, cluster) => {
    const record = cluster.find((one) => one.id === id) ?? { id };
    return h("div", h("h3", link("objects", id, record.name)), details(record), !together && others(cluster, "Its cluster has"));
  };
  return [
    h("div.halves", side(a, forecast.clusters[0]), side(b, forecast.clusters.at(-1))),
    together && others(forecast.clusters[0], "They are in one cluster, with"),
  ];
}

/** What a decision would do, in words, and whether it would part any records but the two themselves. */
function effect(a, b, forecast, same) {
  const after = same ? forecast.if_same : forecast.if_different;
  if (!after) return { text: "The clusters are too large to tell what it would change.", splits: true };
  const before = forecast.clusters.map((cluster) => cluster.map((record) => record.id));
  const pieces = (whole, parts) => parts.map((part) => part.filter((id) => whole.includes(id))).filter((part) => part.length);
  const listed = (ids) => (ids.length > 6 ? `${ids.slice(0, 5).join(", ")} and ${ids.length - 5} more` : ids.join(", "));
  const merges = after.map((cluster) => pieces(cluster, before)).filter((parts) => parts.length > 1);
  const splits = before.map((cluster) => pieces(cluster, after)).filter((parts) => parts.length > 1);
  const said = [
    ...merges.map((parts) => `merges ${parts.map(listed).join(" with ")}`),
    ...splits.map((parts) => `splits ${parts.map(listed).join(" from ")}`),
  ];
  const joined = after.some((cluster) => cluster.includes(a) && cluster.includes(b));
  if (same && !joined) said.unshift("cannot join them, as another decision or their catalogs keep them apart");
  return {
    text: `${said.join(", and ") || (joined ? "keeps them together" : "keeps them apart")}.`,
    splits: (same && !joined) || splits.some((parts) => parts.flat().length > 2 || same),
  };
}

function pairForm(a, b, forecast) {
  const act = ({ same, note }) => decide(pairId(a, b), { same: same === "true", note: note || null, version: forecast.version },
    `${a} and ${b} are ${same === "true" ? "the same" : "different"}.`);
  const said = (label, same) => {
    const { text, splits } = effect(a, b, forecast, same);
    return h(splits ? "li.warning" : "li", h("strong", label), ` ${text}`);
  };
  return [
    h("ul.effects", said("Same", true), said("Different", false)),
    decisionForm(act,
      field("note", "Note"),
      h("div.answers",
        action("Same", "s", { name: "same", value: "true" }),
        action("Different", "d", { name: "same", value: "false" }))),
  ];
}
