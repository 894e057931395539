// Building elements. Strings only ever become text nodes, so no user's text is parsed as markup.

import { readable } from "./urls.js";

const SVG_TAGS = new Set(["svg", "line", "polyline", "circle", "rect", "text", "title"]);

/** An element from "tag.class.class", optional attributes, and children. False and null children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(`http://www.w3.org/${SVG_TAGS.has(tag) ? "2000/svg" : "1999/xhtml"}`, tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "share") element.style.setProperty("--share", `${100 * value}%`);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** A query string, with its question mark. A list repeats its name, and empty values are left out. */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

/** The URL of a view. */
export function address(view, id = null, query = {}) {
  return `#/${view}${id == null ? "" : `/${encodeURIComponent(id)}`}${queryString(query)}`;
}

export const link = (view, id, text) => h("a", { href: address(view, id) }, text || id);

/** A link to the web, for an address that a user gave. Any other scheme stays text. */
export function outside(url) {
  return /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer nofollow", target: "_blank" }, readable(url)) : url;
}
