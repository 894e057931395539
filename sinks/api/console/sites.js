// The top sites by topic, and one site's ranks and backlinks.

import { find, get } from "./api.js";
import { address, h, link } from "./dom.js";
import { go, pager } from "./navigation.js";
import { readable, readableHost } from "./urls.js";
import { badge, bars, card, count, decimal, facts, faint, field, form, heading, shortened, spaced, table, tile } from "./widgets.js";

const LONGEST_URL = 60;

export const sites = (site, query) => (!site ? topSites(query) : query.list ? referrers(site, query) : oneSite(site, query));

export const siteLink = (site) => link("sites", site, readableHost(site));

async function topSites(query) {
  const [found, ranks] = await Promise.all([
    get("sites", { topic: query.topic, limit: 50, cursor: query.cursor }), find("ranks"),
  ]);
  const tab = (topic) => h("a.facet",
    { href: address("sites", null, { topic }), "aria-current": topic === query.topic }, topic ?? "All topics");
  const open = (values) => go(address("sites", values.site.trim()));
  const row = (site) =>
    [[siteLink(site.site), " ", site.spam && badge("link spam", "spam")], decimal(site.score), decimal(site.trust)];
  return [
    heading(query.topic ? `Top sites about ${query.topic}` : "Top sites", faint("Ranked by who links to whom.")),
    form("form.row", open, field("site", "A site, such as example.com", { required: true }), h("button.primary", "Open")),
    h("div.aside-left",
      h("aside.card.tabs", [undefined, ...(ranks?.topics ?? [])].map(tab)),
      card(null,
        table(["Site", "Score", "Trust"], found.sites.map(row), "No ranks have been computed yet."),
        pager("sites", null, query, found.next))),
  ];
}

async function oneSite(name, query) {
  const [site, links, referring] = await Promise.all([
    // A site that only links out has no figures until it is ranked.
    find(["sites", name]).then((found) => found ?? { site: name, topics: {}, backlinks: 0, referring_sites: 0 }),
    get("backlinks", { site: name, limit: 50, cursor: query.cursor }),
    get(["backlinks", "sites"], { site: name, sort: "links", limit: 15 }),
  ]);
  const topics = Object.entries(site.topics).filter(([, score]) => score > 0).toSorted((a, b) => b[1] - a[1]);
  const topic = ([title, score]) =>
    [h("a", { href: address("sites", null, { topic: title }) }, title), { accent: score / topics[0][1] }, decimal(score)];
  const evidence = Object.entries(site.farm ?? {}).map(([what, value]) =>
    [spaced(what), typeof value === "number" ? decimal(value) : [value].flat().join(", ")]);
  return [
    heading(readableHost(site.site), site.spam && badge("link spam", "spam"),
      h("a", { href: address("search", null, { type: "page", filter: `site:${site.site}` }) }, "Its pages")),
    h("div.tiles",
      tile("Backlinks", count(site.backlinks)),
      tile("Referring sites", count(site.referring_sites)),
      tile("Link rank", site.position ? `#${count(site.position)}` : "–", faint(decimal(site.rank) ?? "not ranked yet")),
      tile("Trust", decimal(site.trust) ?? "–")),
    h("div.aside-right",
      card("Backlinks", backlinkTable(links.links), pager("sites", name, query, links.next)),
      h("div.stack",
        evidence.length > 0 && card("Link farm", facts(Object.fromEntries(evidence))),
        card("Topic ranks", topics.length ? bars(topics.map(topic)) : faint("It ranks in no topic.")),
        card("Referring sites with the most links", referrerTable(referring.sites),
          referring.next && h("p", h("a", { href: address("sites", name, { list: "referring" }) }, `All ${count(referring.total)} →`))))),
  ];
}

const referrerTable = (found) => table(["Site", "Links"], found.map((from) => [siteLink(from.site), count(from.links)]), "None.");

async function referrers(name, query) {
  const found = await get(["backlinks", "sites"], { site: name, sort: "links", limit: 100, cursor: query.cursor });
  return [
    heading("Referring sites", "Those that link to", siteLink(name)),
    card(null, referrerTable(found.sites), pager("sites", name, query, found.next)),
  ];
}

export function backlinkTable(links) {
  const brief = (url, start) => h("span", { title: readable(url) }, shortened(readable(url).replace(start, ""), LONGEST_URL));
  const row = (found) => [
    link("pages", found.source, brief(found.source, /^https?:\/\//)),
    [found.anchor ? `${found.anchor} ` : null, found.rel ? badge(found.rel) : null],
    brief(found.target, /^https?:\/\/[^/]*/),
  ];
  return table(["From", "Anchor", "To"], links.map(row), "Nothing links here.");
}
