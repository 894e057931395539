// The router. A view takes the id and the query of its URL, and gives the page's content.

import { key } from "./api.js";
import { fill, h } from "./dom.js";
import { moderation } from "./moderation.js";
import { object } from "./object.js";
import { deadLetters, overview } from "./overview.js";
import { page } from "./page.js";
import { pairs } from "./pairs.js";
import { reference } from "./reference.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { sites } from "./sites.js";
import { card, field, form, heading, redraw } from "./widgets.js";

const VIEWS = new Map(Object.entries({
  "": overview,
  "dead-letters": deadLetters,
  search,
  objects: object,
  reviews: review,
  pages: page,
  sites,
  moderation,
  pairs,
  api: reference,
  key: () => [heading("API key", "Needed only if the service has keys."), keyForm(() => (location.hash = "#/"))],
}));

const main = document.querySelector("main");
let latest = 0;

function keyForm(then) {
  const use = (values) => {
    if (/[^ -~]/.test(values.key)) throw new Error("A key has only Latin letters, digits and signs.");
    key.set(values.key.trim());
    then();
  };
  return card(null,
    h("p", "The key stays in this tab, and is sent only to this service."),
    form("form.row", use, field("key", "API key", { type: "password", value: key.get() }), h("button.primary", "Use")));
}

function failure(problem) {
  const titles = { 401: "A key is needed", 403: "Not allowed", 404: "Not found", 410: "Deleted" };
  return [
    heading(titles[problem.status] ?? "This view cannot be shown", h("span.error", problem.message)),
    [401, 403].includes(problem.status) && keyForm(redraw),
  ];
}

async function content(name, id, text) {
  if (!VIEWS.has(name)) return heading("Not found", "The console has no such view.");
  const parameters = new URLSearchParams(text);
  const query = { ...Object.fromEntries(parameters), filter: parameters.getAll("filter") };
  return VIEWS.get(name)(id && decodeURIComponent(id), query);
}

async function draw(event) {
  const turn = ++latest;
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]+)?\??(.*)$/);
  main.ariaBusy = "true";
  const elements = await content(name, id, query).catch(failure);
  if (turn !== latest) return; // the user has gone on meanwhile
  fill(main, elements).ariaBusy = "false";
  document.title = `${main.querySelector("h1")?.textContent.slice(0, 80) ?? "Search"} · Molva`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  if (event?.type === "hashchange") window.scrollTo(0, 0);
}

window.addEventListener("hashchange", draw);
window.addEventListener("redraw", draw);
draw();
