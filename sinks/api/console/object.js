// A cluster: its rating, aspects, reviews and member records.

import { find, get } from "./api.js";
import { address, h, outside } from "./dom.js";
import { pairAddress } from "./pairs.js";
import { badge, bars, card, count, decimal, facts, faint, heading, nextPage, orNone, plural, reviewHit, stars } from "./widgets.js";

const EXPLAINED_MEMBERS = 12;

export async function object(id, query) {
  const [cluster, ratings, records, reviews] = await Promise.all([
    get(["objects", id]),
    get(["objects", id, "ratings"]),
    get(["objects", id, "records"]),
    get("search", { object: id, sort: "-published_at", limit: 20, cursor: query.cursor }),
  ]);
  const members = await Promise.all(records.items.slice(0, EXPLAINED_MEMBERS).map((one) => member(one, cluster)));
  const others = records.items.slice(EXPLAINED_MEMBERS).map((one) => h("a", { href: pairAddress(cluster.id, one.id) }, one.id));
  return [
    heading(cluster.name, badge(cluster.kind), faint(cluster.category, cluster.address, cluster.city, cluster.country)),
    h("div.tiles",
      card("Rating", histogram(cluster.rating)),
      card("Average by month", trend(ratings.by_month.filter((month) => month.month && month.rating.count))),
      card("Praised and criticised", aspects(cluster.aspects.filter((one) => one.positive + one.negative).slice(0, 8)))),
    h("div.aside-right",
      card(plural(reviews.total, "review"),
        orNone(reviews.hits.map((hit) => reviewHit(hit, false)), "None is published."),
        nextPage("objects", id, {}, reviews.next),
        h("p", h("a", { href: address("search", null, { object: id, status: "any" }) }, "With duplicates and spam →"))),
      h("div.stack",
        card(records.items.length > 1 ? `Merged from ${count(records.items.length)} records` : "One record",
          members, h("div.row", others)),
        card("Details", facts({
          ...Object.fromEntries(Object.entries(cluster.attributes).map(([name, value]) => [name, shown(value)])),
          phone: cluster.phone.join(", "),
          site: cluster.url.map((url) => h("div", outside(url))),
          coordinates: cluster.lat == null ? null : `${cluster.lat}, ${cluster.lon}`,
          warnings: cluster.warnings.join("; "),
        })))),
  ];
}

const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

async function member(record, cluster) {
  const why = record.id !== cluster.id && (await find(["pairs", cluster.id, record.id]));
  const agreeing = (why?.fields ?? []).filter((field) => field.contribution > 0 && field.a?.length && field.b?.length);
  return h("div.item",
    h("div.row", h("h3", record.name), faint(record.id), record.id === cluster.id && badge("head")),
    faint(record.address, record.phone),
    why && h("div.row",
      agreeing.map((field) => badge(field.field, "positive")),
      faint(why.reason),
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
