// The front page: counts, the health of the flow, and dead letters. Each part fails and recovers by itself.

import { get, may } from "./api.js";
import { address, fill, h, link } from "./dom.js";
import { letterTotal } from "./letters.js";
import { searchBox } from "./searchbox.js";
import { badge, card, count, faint, plural, stars, table, withCode } from "./widgets.js";

const REFRESH_MS = 5000;
const LETTERS_MS = 30_000; // counting them reads Kafka
const FIRST_WAIT_MS = 2500;

const seconds = (number) => (number < 120 ? `${Math.round(number)} s` : `${count(Math.round(number / 60))} min`);

export async function overview() {
  await may("read").catch((problem) => problem.passing || Promise.reject(problem)); // it asks for a key if one is needed
  const [reviews, objects, pages, freshness, best, flow, letters] =
    ["Reviews", "Objects", "Pages", "Freshness", "Best rated", "Flow", "Dead letters"].map((title) => card(title, faint("Asking…")));
  const parts = [
    follow([reviews, objects, pages], REFRESH_MS, async () => totals(await get("stats"))),
    follow([freshness, flow], REFRESH_MS, async () => health(await get("status"))),
    follow([best], REFRESH_MS, async () => [leaders(await get("best", { limit: 8 }))]),
    follow([letters], LETTERS_MS, async () => [letterSummary(await get(["dead-letters", "counts"]))]),
  ];
  await Promise.race([Promise.all(parts), new Promise((resolve) => setTimeout(resolve, FIRST_WAIT_MS))]);
  return [
    h("h1", "Overview"), searchBox(),
    h("div.tiles", reviews, objects, pages, freshness), h("div.halves", best, flow), letters,
  ];
}

/** Keeps some cards filled with what `read` gives for each, for as long as they are on the page. */
async function follow(cards, interval, read) {
  let wait = interval;
  const contents = await read().catch((problem) => {
    wait = REFRESH_MS;
    return cards.map(() => h("p.error", "Not known: ", problem.message));
  });
  cards.forEach((one, n) => fill(one, one.firstChild, contents[n]));
  const again = () => cards[0].isConnected && (document.hidden ? setTimeout(again, 1000) : follow(cards, interval, read));
  setTimeout(again, wait);
}

const figure = (number, ...under) => [h("div.figure", number), h("div.row", under)];

function totals(stats) {
  const byStatus = ([name, number]) => number > 0 &&
    h("a", { href: address("search", null, { status: name }) }, badge(`${count(number)} ${name}`, name));
  return [
    figure(count(stats.reviews.total), Object.entries(stats.reviews.by_status).map(byStatus)),
    figure(count(stats.objects.total), faint(`from ${plural(stats.objects.records, "record")}`)),
    figure(count(stats.pages.total), faint(plural(stats.pages.by_status.duplicate ?? 0, "duplicate"))),
  ];
}

function leaders({ items }) {
  const rated = (one) => [link("objects", one.id, one.name), one.city, stars(one.rating.average), count(one.rating.reviews)];
  return table(["Object", "City", "Rating", "Reviews"], items.map(rated), withCode("Nothing is rated yet. Publish a file with `molva publish`."));
}

function letterSummary(counts) {
  if (!counts.total) return faint("There are none.");
  return [
    h("div.row", counts.kinds.map(({ stage, reason, count: number }) =>
      h("a", { href: address("dead-letters", null, { stage, reason }) }, badge(`${count(number)} ${reason} in ${stage}`, "negative")))),
    h("p", link("dead-letters", null, `${letterTotal(counts)} →`)),
  ];
}

function health(status) {
  const steps = [...status.stages, ...status.jobs];
  const behind = Math.max(status.age_seconds, ...status.stages.map((stage) => stage.lag_seconds));
  const idle = status.stages.filter((step) => step.unowned.length);
  const troubles = !status.kafka.connected ? ["Kafka does not answer"] : [
    idle.length > 0 && (status.stages.some((step) => step.owners.length) ? "partitions with no worker" : "no worker is running"),
    steps.some((step) => step.problem) && "stuck",
    status.losses.length > 0 && "messages were lost",
  ].filter(Boolean);
  const state = troubles.length ? troubles.map((text) => badge(text, "negative"))
    : status.ready ? badge("ready", "positive") : badge("catching up", "pending");
  const runBy = (step) => (!status.kafka.connected ? "unknown" : [
    step.owners.map((owner) => owner.name).join(", ") || (step.role === "sink" && !step.group && "this replica"), " ",
    step.unowned.length > 0 && badge(step.owners.length ? `${plural(step.unowned.length, "partition")} unowned` : "nobody", "negative"),
  ]);
  const line = (step) => [
    [step.name, " ", step.role !== "stage" && badge(step.role), step.rescanning && badge("rescanning", "pending")],
    count(step.lag), seconds(step.lag_seconds), runBy(step),
  ];
  return [
    figure(seconds(behind), state, faint("behind the newest event")),
    [
      !status.kafka.connected && h("p.error", "Kafka does not answer, so these are the last figures that were known."),
      steps.filter((step) => step.problem).map((step) => h("p.error", `${step.name}: ${step.problem}`)),
      status.losses.map((loss) => h("p.error", loss.detail)),
      table(["Stage", "Waiting", "Behind", "Run by"], steps.map(line)),
    ],
  ];
}
