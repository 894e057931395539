// A cluster: its rating, aspects, reviews and member records.

import { find, get, may } from "./api.js";
import { decisionsCard } from "./decisions.js";
import { address, h, outside } from "./dom.js";
import { reviewHit } from "./hits.js";
import { pager } from "./navigation.js";
import { pairAddress } from "./pairs.js";
import { badge, bars, card, count, decimal, facts, faint, heading, orNone, plural, stars } from "./widgets.js";

const EXPLAINED_MEMBERS = 5;

export async function object(id, query) {
  const [cluster, ratings, records, reviews, decided, held] = await Promise.all([
    get(["objects", id]),
    get(["objects", id, "ratings"]),
    get(["objects", id, "records"]),
    get("search", { object: id, sort: "-published_at", limit: 20, cursor: query.cursor }),
    decisionsCard({ object: id }),
    may("moderate").then((allowed) => allowed && get("moderation", { object: id, limit: 1 })),
  ]);
  const members = await Promise.all(records.items.map((one, n) => member(one, cluster, n < EXPLAINED_MEMBERS)));
  return [
    heading(cluster.name, badge(cluster.kind), cluster.closed && badge("closed for good", "negative"),
      faint(cluster.category, cluster.address, cluster.city, cluster.country),
      cluster.former_names.length > 0 && faint(`formerly ${cluster.former_names.join(", ")}`),
      held?.total > 0 && h("a", { href: address("moderation", null, { object: id }) }, `${plural(held.total, "item")} held for a moderator →`)),
    h("div.tiles",
      card("Rating", histogram(cluster.rating)),
      card("Average by month", trend(ratings.by_month.filter((month) => month.month && month.rating.count))),
      card("Praised and criticised", aspects(cluster.aspects.filter((one) => one.positive + one.negative).slice(0, 8)))),
    h("div.aside-right",
      card(plural(reviews.total, "review"),
        orNone(reviews.hits.map((hit) => reviewHit(hit, false)), "None is published."),
        pager("objects", id, query, reviews.next),
        held && h("p", h("a", { href: address("search", null, { object: id, status: "any" }) }, "With duplicates and spam →"))),
      h("div.stack",
        card(records.items.length > 1 ? `Merged from ${count(records.items.length)} records` : "One record",
          members),
        decided,
        details(cluster))),
  ];
}

const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function details(cluster) {
  const list = facts({
    ...Object.fromEntries(Object.entries(cluster.attributes).map(([name, value]) => [name, shown(value)])),
    "also called": cluster.aliases.join(", "),
    "former names": cluster.former_names.join(", "),
    "former ids": cluster.former_ids.join(", "),
    "closed, says": cluster.closed ? cluster.origins.closed?.id : null,
    phone: cluster.phone.join(", "),
    site: cluster.url.map((url) => h("div", outside(url))),
    coordinates: cluster.lat == null ? null : `${cluster.lat}, ${cluster.lon}`,
    warnings: cluster.warnings.join("; "),
  });
  return list.hasChildNodes() && card("Details", list);
}

async function member(record, cluster, explained) {
  const why = explained && record.id !== cluster.id && (await find(["pairs", cluster.id, record.id]));
  const agreeing = (why?.fields ?? []).filter((field) => field.contribution > 0 && field.a?.length && field.b?.length);
  return h("div.item",
    h("div.row", h("h3", record.name), faint(record.id), record.id === cluster.id && badge("head"), record.closed && badge("closed", "negative")),
    faint(record.address, record.phone ?? []),
    record.id !== cluster.id && h("div.row",
      agreeing.map((field) => badge(field.field, "positive")),
      why && faint(why.reason),
      h("a.faint.accent", { href: pairAddress(cluster.id, record.id) }, "Why")));
}

function histogram(rating) {
  if (!rating.count) return faint("Nobody has rated it.");
  const counts = Object.values(rating.histogram);
  const rows = counts.map((number, n) => [`${n + 1}`, { gold: number / Math.max(...counts) }, count(number)]);
  return [
    h("div.row", h("span.figure", rating.average.toFixed(1)), stars(rating.average), faint(plural(rating.count, "rating"))),
    bars(rows.toReversed()),
  ];
}

function trend(months) {
  if (months.length < 2) return faint("A trend needs ratings from two months.");
  const time = (month) => Date.parse(month.month);
  const [first, last] = [months[0], months.at(-1)];
  const x = (month) => 22 + (290 * (time(month) - time(first))) / (time(last) - time(first));
  const y = (rating) => 8 + 30 * (5 - Math.max(1, rating));
  const point = (month) => h("circle", { cx: x(month), cy: y(month.rating.average), r: 3.5 },
    h("title", `${month.month}: ${decimal(month.rating.average)} from ${plural(month.rating.count, "rating")}`));
  return h("svg.trend", { viewBox: "0 0 320 150", role: "img", "aria-label": "Average rating by month" },
    [1, 2, 3, 4, 5].map((n) => [h("line", { x1: 16, x2: 320, y1: y(n), y2: y(n) }), h("text", { x: 0, y: y(n) + 4 }, n)]),
    h("polyline", { points: months.map((month) => `${x(month)},${y(month.rating.average)}`).join(" ") }),
    months.map(point),
    h("text", { x: 16, y: 146 }, first.month),
    h("text", { x: 320, y: 146, "text-anchor": "end" }, last.month));
}

function aspects(found) {
  if (!found.length) return faint("Its reviews name no aspect.");
  const most = Math.max(1, ...found.map((aspect) => aspect.positive + aspect.negative));
  return bars(found.map(({ name, positive, negative }) =>
    [name, { positive: positive / most, negative: negative / most }, `+${count(positive)} −${count(negative)}`]));
}
