// Marking what a duplicate and its original have in common.

import { h } from "./dom.js";

/** The text with some spans marked. The API counts code points, where JavaScript counts UTF-16 units. */
export function marked(text, spans) {
  const characters = [...text];
  const cut = (start, end) => characters.slice(start, end).join("");
  const parts = spans.map((span, n) => [cut(spans[n - 1]?.end ?? 0, span.start), h("mark", cut(span.start, span.end))]);
  return [parts, cut(spans.at(-1)?.end ?? 0)];
}
