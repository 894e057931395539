// A burst of votes: its evidence, its timeline, and one decision for all of it.

import { find, get } from "./api.js";
import { decide } from "./deciding.js";
import { decisionsCard } from "./decisions.js";
import { h, link } from "./dom.js";
import { pager } from "./navigation.js";
import { action, row } from "./queue.js";
import { reviewBody, verdict } from "./review.js";
import { badge, card, count, decimal, decisionForm, faint, field, heading, plural } from "./widgets.js";

const SIGNS = { skewed: "They are far from its earlier votes", alike: "Many are worded alike" };
const STEP_MS = { hour: 3_600_000, day: 86_400_000 };

export async function incident(id, query) {
  const found = await get(["incidents", id]);
  const [timeline, reviews, cluster, decided] = await Promise.all([
    get(["incidents", id, "timeline"]),
    get(["incidents", id, "reviews"], { limit: 20, cursor: query.cursor }),
    find(["objects", found.object_id]),
    decisionsCard({ object: found.object_id }, (decision) => decision.incident),
  ]);
  const states = [["waiting", "pending"], ["published", "published"], ["hidden", "hidden"]];
  return [
    heading(`An incident on ${cluster?.name ?? found.object_id}`,
      states.map(([name, tone]) => found[name] > 0 && badge(`${count(found[name])} ${name}`, tone)),
      link("objects", found.object_id, "Its page")),
    h("div.halves",
      card("Evidence", row(id, evidence(found), found.published + found.hidden < found.reviews && incidentForm(found))),
      card(`Votes by ${timeline.step}, UTC`, columns(timeline))),
    h("div.aside-right",
      card(plural(reviews.total, "review"),
        reviews.items.map((review) => h("article.item", h("p.row", verdict(review)), reviewBody({ ...review, object_id: null }))),
        pager("incidents", id, query, reviews.next)),
      decided),
  ];
}

export function evidence(found) {
  const days = !found.first_day ? "with no date"
    : found.first_day === found.last_day ? `on ${found.first_day}` : `from ${found.first_day} to ${found.last_day}`;
  const earlier = found.earlier_reviews
    ? `Its ${plural(found.earlier_reviews, "earlier vote")} average ${decimal(found.earlier_average)}, and at their pace it would have had ${decimal(found.usual)} such votes. `
    : "It has no earlier votes. ";
  return h("p",
    `${plural(found.reviews, `${found.side} vote`)} ${days}, with an average of ${decimal(found.average)}. `, earlier,
    found.signs.map((sign) => `${SIGNS[sign] ?? sign}. `));
}

export function incidentForm(found) {
  const open = found.reviews - found.published - found.hidden;
  const act = (values) => decide(`incident/${found.id}`, { ...values, version: found.version },
    `${plural(open, "review")} of the incident ${open === 1 ? "is" : "are"} ${values.action === "hide" ? "hidden" : "published"}.`);
  return decisionForm(act,
    field("reason", "Reason", { required: true }),
    h("div.answers",
      action(`Publish all ${count(open)}`, "p", { name: "action", value: "publish" }),
      action(`Hide all ${count(open)}`, "h", { name: "action", value: "hide" })));
}

function columns({ step, periods }) {
  if (!periods.length) return faint("Its reviews have no dates.");
  const place = (period) => (Date.parse(period.start) - Date.parse(periods[0].start)) / STEP_MS[step];
  const label = (period) => (step === "day" ? period.start.slice(0, 10) : period.start.slice(0, 16).replace("T", " "));
  const most = Math.max(...periods.map((period) => period.reviews));
  const width = Math.min(40, 290 / (place(periods.at(-1)) + 1));
  const column = (period) => {
    const height = Math.max(1, (120 * period.reviews) / most);
    return h("rect", { x: 30 + width * place(period), y: 130 - height, width: 0.85 * width, height },
      h("title", `${label(period)}: ${plural(period.reviews, "vote")}`));
  };
  return h("svg.trend", { viewBox: "0 0 320 150", role: "img", "aria-label": `Votes by ${step}` },
    [[most, 10], [0, 130]].map(([number, y]) => [h("line", { x1: 28, x2: 320, y1: y, y2: y }), h("text", { x: 0, y: y + 4 }, count(number))]),
    periods.map(column),
    h("text", { x: 30, y: 146 }, periods.length > 1 ? `${label(periods[0])} to ${label(periods.at(-1))}` : label(periods[0])));
}
