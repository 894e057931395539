// The front page: counts, freshness and dead letters.

import { find, get } from "./api.js";
import { address, fill, h, link } from "./dom.js";
import { badge, card, count, faint, heading, nextPage, plural, searchBox, stars, table, tile } from "./widgets.js";

const REFRESH_MS = 5000;

const seconds = (number) => (number < 120 ? `${Math.round(number)} s` : `${count(Math.round(number / 60))} min`);

export async function overview() {
  const live = h("div.stack", await figures());
  const timer = setInterval(async () => {
    if (!live.isConnected) clearInterval(timer);
    else if (!document.hidden) fill(live, await figures().catch((problem) => h("p.error", problem.message)));
  }, REFRESH_MS);
  return [h("h1", "Overview"), searchBox(), live];
}

async function figures() {
  const [stats, status, letters, best] = await Promise.all([
    get("stats"), get("status"), find("dead-letters", { limit: 5 }), get("best", { limit: 8 }),
  ]);
  const byStatus = ([name, number]) => number > 0 &&
    h("a", { href: address("search", null, { status: name }) }, badge(`${count(number)} ${name}`, name));
  const rated = (object) =>
    [link("objects", object.id, object.name), object.city, stars(object.rating.average), count(object.rating.count)];
  const step = (stage) => [
    [stage.name, " ", stage.role !== "stage" && badge(stage.role), stage.rescanning && badge("rescanning", "pending")],
    count(stage.lag),
    seconds(stage.lag_seconds),
    stage.owners.map((owner) => owner.name).join(", "),
  ];
  return [
    h("div.tiles",
      tile("Reviews", count(stats.reviews.total), Object.entries(stats.reviews.by_status).map(byStatus)),
      tile("Objects", count(stats.objects.total), faint(`from ${plural(stats.objects.records, "record")}`)),
      tile("Pages", count(stats.pages.total), faint(plural(stats.pages.by_status.duplicate ?? 0, "duplicate"))),
      freshness(status)),
    h("div.halves",
      card("Best rated", table(["Object", "City", "Rating", "Reviews"], best.items.map(rated),
        "Nothing is rated yet. Publish a file with `molva publish`.")),
      card("Flow", table(["Stage", "Waiting", "Behind", "Run by"], [...status.stages, ...status.jobs].map(step)))),
    card("Dead letters",
      letters ? letterTable(letters.items) : faint("This key may not read them."),
      letters?.next && h("p", link("dead-letters", null, "All dead letters →"))),
  ];
}

function freshness(status) {
  const behind = Math.max(status.age_seconds, ...status.stages.map((stage) => stage.lag_seconds));
  const state = !status.kafka.connected ? badge("Kafka does not answer", "negative")
    : status.ready ? badge("ready", "positive") : badge("catching up", "pending");
  return tile("Freshness", seconds(behind), state, faint("behind the newest event"));
}

function letterTable(letters) {
  const row = (letter) => [
    letter.time.slice(0, 19).replace("T", " "), letter.stage, badge(letter.reason, "negative"), letter.detail,
    h("code", letter.id),
  ];
  return table(["Time (UTC)", "Stage", "Reason", "Detail", "Id"], letters.map(row), "None. Every event was processed.");
}

export async function deadLetters(_, query) {
  const letters = await get("dead-letters", { limit: 50, cursor: query.cursor });
  return [
    heading("Dead letters", faint("Events that could not be processed. `molva dlq` shows and replays them.")),
    card(null, letterTable(letters.items), nextPage("dead-letters", null, {}, letters.next)),
  ];
}
