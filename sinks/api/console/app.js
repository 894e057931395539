// The router. A view takes the id and the query of its URL, and gives the page's content.

import { decisions } from "./decisions.js";
import { address, fill, h } from "./dom.js";
import { incident } from "./incident.js";
import { keyForm, ownKey } from "./key.js";
import { deadLetters } from "./letters.js";
import { moderation } from "./moderation.js";
import { redraw, restoreScroll, saveScroll } from "./navigation.js";
import { object } from "./object.js";
import { overview } from "./overview.js";
import { page } from "./page.js";
import { pairs } from "./pairs.js";
import { keepRows } from "./queue.js";
import { reference } from "./reference.js";
import { copies, review } from "./review.js";
import { search } from "./search.js";
import { sites } from "./sites.js";
import { unlinked } from "./unlinked.js";
import { heading } from "./widgets.js";

const VIEWS = new Map(Object.entries({
  "": overview,
  "dead-letters": deadLetters,
  search,
  objects: object,
  reviews: review,
  copies,
  pages: page,
  sites,
  moderation,
  incidents: incident,
  pairs,
  unlinked,
  decisions,
  api: reference,
  key: ownKey,
}));
const RETRY_MS = 3000;
const TITLES = { 401: "A key is needed", 403: "Not allowed", 404: "Not found", 410: "Deleted" };

const main = document.querySelector("main");
let latest = 0;

function failure(problem, turn) {
  if (problem.passing) setTimeout(() => turn === latest && redraw(), RETRY_MS);
  const cluster = problem.document?.cluster;
  return [
    heading(TITLES[problem.status] ?? "This view cannot be shown", h("span.error", problem.message)),
    problem.passing && h("p.faint", "It is tried again every few seconds."),
    cluster && h("p", h("a", { href: address("objects", cluster) }, "Open that cluster →")),
    [401, 403].includes(problem.status) && keyForm(),
  ];
}

async function content(name, id, text) {
  if (!VIEWS.has(name)) return heading("Not found", "The console has no such view.");
  const parameters = new URLSearchParams(text);
  const values = (one) => (parameters.getAll(one).length > 1 ? parameters.getAll(one) : parameters.get(one));
  const query = Object.fromEntries([...parameters.keys()].map((one) => [one, values(one)]));
  return VIEWS.get(name)(id && decodeURIComponent(id), query);
}

async function draw(event) {
  const turn = ++latest;
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]+)?\??(.*)$/);
  const staying = event?.type === "redraw";
  if (!staying) saveScroll();
  main.ariaBusy = "true";
  const elements = await content(name, id, query).catch((problem) => failure(problem, turn));
  if (turn !== latest) return; // the user has gone on meanwhile
  keepRows(staying, () => fill(main, elements));
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1")?.textContent.slice(0, 80) ?? "Search"} · Molva`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  restoreScroll();
}

window.addEventListener("hashchange", draw);
window.addEventListener("redraw", draw);
draw();
