// A search hit of each type.

import { h, link } from "./dom.js";
import { siteLink } from "./sites.js";
import { readable } from "./urls.js";
import { badge, faint, plural, shortened, stars } from "./widgets.js";

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'", "#39": "'" };
const LABELS = { text: null, pros: "Pros: ", cons: "Cons: " };
const LONGEST = 600;

/** A snippet is escaped HTML with <mark>. It is taken apart here, and never handed to the browser's parser. */
const pieces = (snippet) =>
  snippet.split(/<\/?mark>/).map((html) => html.replace(/&(amp|lt|gt|quot|#x27|#39);/g, (_, name) => ENTITIES[name]));

const highlighted = (snippet) => pieces(snippet).map((part, n) => (n % 2 ? h("mark", part) : part));

export const reply = (text) => text && h("blockquote", faint("The owner's reply"), h("p.text", text));

/** Every part that the author wrote, under its label. The snippet stands in for the part that it is from. */
function parts({ snippet, fields }) {
  const squeezed = (text) => text.replace(/[\s…]/g, "").normalize();
  const present = Object.keys(LABELS).filter((name) => fields[name]);
  const quoted = snippet?.includes("<mark>") && present.find((name) => squeezed(fields[name]).includes(squeezed(pieces(snippet).join(""))));
  return present.map((name) => h("p.text", { lang: fields.lang },
    LABELS[name] && faint(LABELS[name]), name === quoted ? highlighted(snippet) : shortened(fields[name], LONGEST)));
}

export function reviewHit(hit, withObject = true) {
  const review = hit.fields;
  return h("article.item",
    h("div.row",
      stars(review.rating),
      withObject && (review.object_id ? h("h3", link("objects", review.object_id, review.object_name))
        : review.object_name && [h("h3", review.object_name), badge("unlinked")]),
      review.title && h("h3", review.title),
      review.status && review.status !== "published" && badge(review.status, review.status)),
    parts(hit),
    reply(review.reply && shortened(review.reply, LONGEST)),
    h("div.row",
      faint(review.author, review.published_at?.slice(0, 10), review.helpful > 0 && `${review.helpful} found it helpful`),
      h("span.faint", link("reviews", hit.id))));
}

export function objectHit({ id, fields, rating, mentions, distance_km: kilometres }) {
  return h("article.item",
    h("div.row",
      h("h3", link("objects", id, fields.name)),
      stars(rating?.average),
      fields.closed && badge("closed", "negative"),
      faint(plural(rating?.reviews ?? 0, "review"), fields.former_names?.length > 0 && `formerly ${fields.former_names.join(", ")}`)),
    mentions?.snippet && h("p.text", highlighted(mentions.snippet)),
    faint(mentions && `found in ${plural(mentions.count, "review")}`,
      fields.category ?? [], fields.address, fields.city, fields.country, kilometres != null && `${kilometres.toFixed(1)} km`));
}

export function pageHit({ id, fields, snippet }) {
  // A page's text often begins with its title, which stands above it already.
  const [first, ...rest] = (snippet ?? "").split("\n");
  const text = rest.length && first === fields.title ? rest.join("\n") : snippet;
  return h("article.item",
    h("h3", link("pages", id, fields.title || readable(id))),
    text && h("p.text", { lang: fields.lang }, highlighted(text)),
    h("div.row", fields.site && h("span.faint", siteLink(fields.site)), faint(readable(id))));
}
