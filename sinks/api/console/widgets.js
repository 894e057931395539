// The pieces that views share.

import { fill, h } from "./dom.js";
import { redraw } from "./navigation.js";

export const count = (number) => number.toLocaleString("en");
export const plural = (number, word) => `${count(number)} ${word}${number === 1 ? "" : "s"}`;
export const decimal = (number) => (number == null ? null : String(Number(number.toPrecision(3))));
export const spaced = (name) => name.replaceAll("_", " ");
export const moment = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;
export const shortened = (text, longest) => ([...text].length > longest ? `${[...text].slice(0, longest).join("")}…` : text);
export const faint = (...parts) => h("span.faint", parts.flat().filter(Boolean).join(" · "));
export const badge = (text, tone) => h(/^\w+$/.test(tone ?? "") ? `span.badge.${tone}` : "span.badge", text);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const heading = (title, ...under) => h("div", h("h1", title), h("p.row", under));
export const tile = (title, figure, ...under) => card(title, h("div.figure", figure), h("div.row", under));

/** The elements, or a sentence that says that there are none. */
export const orNone = (elements, sentence) => (elements.length ? elements : h("p.faint", sentence));

/** The service's own prose, in which backticks enclose code. */
export const withCode = (text = "") => text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));

export function stars(rating) {
  if (rating == null) return null;
  const label = `${decimal(rating)} of 5`;
  return h("span.stars", { share: rating / 5, title: label, role: "img", "aria-label": label }, "★★★★★");
}

export function table(titles, rows, none) {
  if (!rows.length) return h("p.faint", none);
  // On a narrow screen a row becomes a block, in which each cell shows its column's title.
  const line = (cells) => h("tr", cells.map((cell, n) => h("td", { "data-title": titles[n] }, h("div", [cell]))));
  return h("table", h("thead", h("tr", titles.map((title) => h("th", title)))), h("tbody", rows.map(line)));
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
      fill(error, problem.status === 409 && problem.document.version !== undefined ? changed() : problem.message);
    }
    buttons.forEach((button) => (button.disabled = false));
  }
  const element = h(selector, { onsubmit }, controls, error);
  return element;
}

const changed = () => [
  "This has changed since you opened it, so nothing was decided. ",
  h("button", { type: "button", onclick: redraw }, "Show it as it is now"),
];

/** A form in which Enter decides nothing. */
export const decisionForm = (act, ...controls) => form("form.row", act, h("button", { disabled: true, hidden: true }), controls);

/** Filters in force: a label, and the address without it. */
export function chips(filters) {
  const chip = ([label, href]) => h("a.chip", { href, "aria-label": `Remove ${label}` }, label, " ✕");
  return filters.length > 0 && h("div.row", filters.map(chip));
}

export const field = (name, label, more) => h("input", { name, placeholder: label, "aria-label": label, ...more });

export function choice(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  const onchange = (event) => event.target.form.requestSubmit();
  return h("select", { name, "aria-label": name, onchange }, Object.entries(options).map(option));
}
