// Search, with facets and highlights.

import { get, nameObjects } from "./api.js";
import { address, h, link } from "./dom.js";
import { badge, card, choice, count, excerpt, faint, nextPage, orNone, plural, reviewHit, searchBox, stars } from "./widgets.js";

const TYPES = {
  review: {
    facets: { stars: "Stars", source: "Source", lang: "Language", praised: "Praised", criticised: "Criticised" },
    sorts: { "-published_at": "Newest", "-rating": "Best", rating: "Worst" },
    show: (hit) => reviewHit(hit),
  },
  object: {
    facets: { kind: "Kind", category: "Category", city: "City", country: "Country" },
    sorts: { "-rating": "Best rated", "-reviews": "Most reviewed" },
    show: (hit) => h("article.item",
      h("div.row",
        h("h3", link("objects", hit.id, hit.fields.name)),
        stars(hit.rating?.average),
        hit.fields.closed && badge("closed"),
        faint(plural(hit.rating?.reviews ?? 0, "review"))),
      hit.mentions && excerpt({ ...hit, snippet: hit.mentions.snippet }),
      faint(hit.fields.category, hit.fields.address, hit.fields.city, hit.fields.country)),
  },
  page: {
    facets: { site: "Site", lang: "Language" },
    sorts: { "-rank": "Link rank", "-fetched_at": "Newest" },
    show: (hit) => h("article.item",
      h("h3", link("pages", hit.id, hit.fields.title)),
      excerpt(hit),
      h("div.row", h("span.faint", link("sites", hit.fields.site)), faint(hit.id))),
  },
};
// A record has several values in these fields, so a click adds one that is required. In the others it replaces the choice.
const LISTS = ["category", "praised", "criticised"];
const STATUSES = { "": "Published", duplicate: "Duplicates", pending: "Pending", spam: "Spam", hidden: "Hidden", any: "All" };

export async function search(_, query) {
  const name = Object.hasOwn(TYPES, query.type) ? query.type : "review";
  const type = TYPES[name];
  const found = await get("search", { ...query, limit: 20, facets: Object.keys(type.facets).join(",") });
  await nameObjects(found.hits.map((hit) => hit.fields));
  const narrowed = query.filter.length > 0 || Boolean(query.object);
  return [
    searchBox(query,
      name === "review" && choice("status", STATUSES, query.status),
      choice("sort", { "": "Most relevant", ...type.sorts }, query.sort)),
    h("div.aside-left",
      h("aside.card.stack.facets",
        h("div",
          h("h3", plural(found.total, name)),
          narrowed && h("a", { href: address("search", null, { q: query.q, type: name }) }, "Clear filters")),
        Object.entries(type.facets).map(([field, title]) => facet(field, title, found.facets[field], query))),
      card(null,
        found.corrections.map(({ typed, corrected }) => faint(`“${typed}” was read as “${corrected[0]}”.`)),
        orNone(found.hits.map(type.show), "Nothing matches. Try fewer words or filters."),
        nextPage("search", null, query, found.next))),
  ];
}

function facet(field, title, values, query) {
  const entry = ({ value, count: number }) => {
    const own = `${LISTS.includes(field) ? "+" : ""}${field}:${value}`;
    const chosen = query.filter.includes(own);
    const others = query.filter.filter((other) => other !== own && !other.startsWith(`${field}:`));
    const filter = chosen ? others : [...others, own];
    return h("a.facet", { href: address("search", null, { ...query, filter, cursor: null }), "aria-current": chosen },
      field === "stars" ? stars(Number(value)) : h("span", value), faint(count(number)));
  };
  const ordered = field === "stars" ? values.toSorted((a, b) => b.value - a.value) : values.slice(0, 8);
  return values.length > 0 && h("div", h("h2", title), ordered.map(entry));
}
