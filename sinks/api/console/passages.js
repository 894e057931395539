// Marking what a duplicate and its original have in common.

import { h } from "./dom.js";

const RUN = 3;

/** The text with some spans marked. The API counts code points, where JavaScript counts UTF-16 units. */
export function marked(text, spans) {
  const characters = [...text];
  const cut = (start, end) => characters.slice(start, end).join("");
  const parts = spans.map((span, n) => [cut(spans[n - 1]?.end ?? 0, span.start), h("mark", cut(span.start, span.end))]);
  return [parts, cut(spans.at(-1)?.end ?? 0)];
}

/** Where another text has these passages. The API gives their places in the duplicate alone. */
export function locate(text, passages) {
  const wanted = new Set(passages.flatMap((passage) => runs(passage.text).map((run) => run.words)));
  const spans = [];
  for (const { words, start, end } of runs(text)) {
    if (!wanted.has(words)) continue;
    if (spans.at(-1)?.end >= start) spans.at(-1).end = end;
    else spans.push({ start, end });
  }
  return spans;
}

/** Every three words in a row. A Chinese character counts as a word. */
function runs(text) {
  const words = [];
  let start = 0;
  for (const [piece, word] of text.matchAll(/(\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}])+)|[^]/gu)) {
    const end = start + [...piece].length;
    if (word) words.push({ word: word.toLowerCase(), start, end });
    start = end;
  }
  return words.slice(RUN - 1).map((last, n) =>
    ({ words: words.slice(n, n + RUN).map((one) => one.word).join(" "), start: words[n].start, end: last.end }));
}
