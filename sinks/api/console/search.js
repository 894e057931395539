// Search, with facets and highlights.

import { clustersOf, get, may, nameObjects } from "./api.js";
import { address, h } from "./dom.js";
import { objectHit, pageHit, reviewHit } from "./hits.js";
import { pager } from "./navigation.js";
import { searchBox } from "./searchbox.js";
import { readableHost } from "./urls.js";
import { card, chips, choice, count, faint, orNone, plural, stars } from "./widgets.js";

const TYPES = {
  review: {
    facets: { stars: "Stars", source: "Source", lang: "Language", praised: "Praised", criticised: "Criticised" },
    sorts: { "-published_at": "Newest", "-rating": "Best", rating: "Worst", "-helpful": "Most helpful" },
    show: (hit) => reviewHit(hit),
  },
  object: {
    facets: { kind: "Kind", category: "Category", city: "City", country: "Country" },
    sorts: { "-rating": "Best rated", "-reviews": "Most reviewed" },
    show: objectHit,
  },
  page: {
    facets: { site: "Site", lang: "Language" },
    sorts: { "-rank": "Link rank", "-fetched_at": "Newest" },
    show: pageHit,
  },
};
// A record has several values in these fields, so a click adds one that is required. In the others it adds an alternative.
const LISTS = ["category", "praised", "criticised"];
const STATUSES = { "": "Published", duplicate: "Duplicates", pending: "Pending", spam: "Spam", hidden: "Hidden", any: "All" };
const NO_FILTERS = ["q", "type", "sort", "cursor", "limit", "facets", "explain"];
const SHOWN_VALUES = 8;

const listOf = (value) => [value ?? []].flat();
const changed = (query, changes) => address("search", null, { ...query, ...changes, cursor: null });

export async function search(_, query) {
  const name = Object.hasOwn(TYPES, query.type) ? query.type : "review";
  const type = TYPES[name];
  const [found, moderator, filters] = await Promise.all([
    get("search", { ...query, limit: 20, facets: Object.keys(type.facets).join(",") }), may("moderate"), inForce(query, type),
  ]);
  if (name === "review") await nameObjects(found.hits.map((hit) => hit.fields));
  const facets = Object.entries(type.facets).map(([field, title]) => facet(field, title, found.facets[field], query));
  const correction = ({ typed, corrected }) => `“${typed}” was read as ${corrected.slice(0, 3).map((one) => `“${one}”`).join(" or ")}. `;
  return [
    searchBox(query,
      name === "review" && moderator && choice("status", STATUSES, query.status),
      choice("sort", { "": "Most relevant", ...type.sorts }, query.sort)),
    chips(filters.length > 1 ? [...filters, ["all filters", address("search", null, { q: query.q, type: name })]] : filters),
    h("div.aside-left",
      // On a phone they are folded, so that the first hit is on the screen.
      h("details.card.facets", { open: matchMedia("(min-width: 800px)").matches }, h("summary", "Narrow down"), facets),
      card(plural(found.total, name),
        found.corrections.length > 0 && h("p.corrections", found.corrections.map(correction),
          h("a", { href: changed(query, { correct: "false" }) }, "Search as typed")),
        orNone(found.hits.map(type.show), "Nothing matches. Try fewer words or filters."),
        pager("search", null, query, found.next))),
  ];
}

/** Every parameter that narrows the search, whether a facet set it or a link did. */
async function inForce(query, type) {
  const clusters = await clustersOf(listOf(query.object));
  const label = (name, value) => {
    if (name === "correct") return value === "false" ? "words as typed" : "corrected words";
    if (name !== "filter") return `${name}: ${(name === "object" && clusters.get(value)?.name) || value}`;
    const [, sign, field, rest] = value.match(/^([-+ ]?)([^:]*):?(.*)$/s);
    return `${type.facets[field] ?? field}: ${sign === "-" ? "not " : ""}${field === "site" ? readableHost(rest) : rest}`;
  };
  const without = (name, value) => ({
    [name]: listOf(query[name]).filter((other) => other !== value),
    ...(name === "near" && { radius_km: null, sort: query.sort === "distance" ? null : query.sort }),
  });
  return Object.keys(query).filter((name) => !NO_FILTERS.includes(name)).flatMap((name) =>
    listOf(query[name]).filter(Boolean).map((value) => [label(name, value), changed(query, without(name, value))]));
}

function facet(field, title, values, query) {
  const filters = listOf(query.filter);
  const own = (value) => `${LISTS.includes(field) ? "+" : ""}${field}:${value}`;
  const entry = ({ value, count: number }) => {
    const chosen = filters.includes(own(value));
    const filter = chosen ? filters.filter((other) => other !== own(value)) : [...filters, own(value)];
    return h("a.facet", { href: changed(query, { filter }), "aria-current": chosen },
      field === "stars" ? stars(Number(value)) : h("span", field === "site" ? readableHost(value) : value), faint(count(number)));
  };
  const shown = field === "stars" ? values.toSorted((a, b) => b.value - a.value)
    : values.filter(({ value }, n) => n < SHOWN_VALUES || filters.includes(own(value)));
  return values.length > 0 && h("div", h("h2", title), shown.map(entry));
}
