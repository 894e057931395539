// The pieces that views share.

import { address, fill, h, link } from "./dom.js";

export const count = (number) => number.toLocaleString("en");
export const plural = (number, word) => `${count(number)} ${word}${number === 1 ? "" : "s"}`;
export const decimal = (number) => (number == null ? null : String(Number(number.toPrecision(3))));
export const spaced = (name) => name.replaceAll("_", " ");
export const faint = (...parts) => h("span.faint", parts.flat().filter(Boolean).join(" · "));
export const badge = (text, tone) => h(/^\w+$/.test(tone ?? "") ? `span.badge.${tone}` : "span.badge", text);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const heading = (title, ...under) => h("div", h("h1", title), h("p.row", under));
export const tile = (title, figure, ...under) => card(title, h("div.figure", figure), h("div.row", under));

/** The elements, or a sentence that says that there are none. */
export const orNone = (elements, sentence) => (elements.length ? elements : h("p.faint", sentence));

export function stars(rating) {
  if (rating == null) return null;
  const label = `${decimal(rating)} of 5`;
  return h("span.stars", { share: rating / 5, title: label, role: "img", "aria-label": label }, "★★★★★");
}

export function table(titles, rows, none) {
  if (!rows.length) return h("p.faint", none);
  const line = (tag, cells) => h("tr", cells.map((cell) => h(tag, [cell])));
  return h("table", h("thead", line("th", titles)), h("tbody", rows.map((row) => line("td", row))));
}

/** Names and values. Those with no value are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value.length !== 0);
  return h("dl", given.map(([name, value]) => [h("dt", name), h("dd", [value])]));
}

/** Rows of a label, the coloured shares of a bar, and a figure. */
export function bars(rows) {
  const bar = (shares) => h("div.bar", Object.entries(shares).map(([tone, share]) => h(`span.${tone}`, { share })));
  return h("div.bars", rows.map(([label, shares, figure]) => [h("span", label), bar(shares), faint(figure)]));
}

export function nextPage(view, id, query, cursor) {
  return cursor && h("p", h("a", { href: address(view, id, { ...query, cursor }) }, "Next page →"));
}

/** A form that passes its values and the pressed button's to `act`, and shows what goes wrong. */
export function form(selector, act, ...controls) {
  const error = h("span.error", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(element, event.submitter));
    const buttons = element.querySelectorAll("button:enabled");
    buttons.forEach((button) => (button.disabled = true));
    fill(error);
    try {
      await act(values);
    } catch (problem) {
      fill(error, problem.message);
    }
    buttons.forEach((button) => (button.disabled = false));
  }
  const element = h(selector, { onsubmit }, controls, error);
  return element;
}

export const field = (name, label, more) => h("input", { name, placeholder: label, "aria-label": label, ...more });

export function choice(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  const onchange = (event) => event.target.form.requestSubmit();
  return h("select", { name, "aria-label": name, onchange }, Object.entries(options).map(option));
}

export function searchBox(query = {}, ...more) {
  const type = query.type ?? "review";
  // Filters and sort orders belong to one type.
  const go = (values) => (location.hash = address("search", null, values.type === type
    ? { ...query, ...values, cursor: null }
    : { q: values.q, type: values.type }));
  return form("form.row", go,
    field("q", "Search in English, Russian, Turkish or Chinese", { type: "search", value: query.q }),
    choice("type", { review: "Reviews", object: "Objects", page: "Pages" }, type),
    more,
    h("button.primary", "Search"));
}

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'", "#39": "'" };

/** A snippet is escaped HTML with <mark>. It is taken apart here, and never handed to the browser's parser. */
function highlighted(snippet) {
  const plain = (html) => html.replace(/&(amp|lt|gt|quot|#x27|#39);/g, (_, name) => ENTITIES[name]);
  return snippet.split(/<\/?mark>/).map((part, n) => (n % 2 ? h("mark", plain(part)) : plain(part)));
}

export function excerpt(hit, whole) {
  const text = hit.snippet ? highlighted(hit.snippet) : whole?.length > 600 ? `${whole.slice(0, 600)}…` : whole;
  return text && h("p.text", { lang: hit.fields.lang }, text);
}

export function reviewHit(hit, withObject = true) {
  const review = hit.fields;
  return h("article.item",
    h("div.row",
      stars(review.rating),
      withObject && (review.object_id ? h("h3", link("objects", review.object_id, review.object_name)) : review.object_name),
      review.title && h("h3", review.title),
      review.status && review.status !== "published" && badge(review.status, review.status)),
    excerpt(hit, review.text),
    h("div.row", faint(review.author, review.published_at?.slice(0, 10)), h("span.faint", link("reviews", hit.id))));
}

export const redraw = () => window.dispatchEvent(new Event("redraw"));
