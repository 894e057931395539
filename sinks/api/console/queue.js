// Rows that wait for a decision: working through them from the keyboard, and keeping what was typed in them.

import { h } from "./dom.js";

const rows = () => [...document.querySelectorAll("[data-row]")];

export const row = (name, ...content) => h("article.item", { "data-row": name, tabindex: 0 }, content);

/** A button that one key presses while its row has the focus. */
export const action = (label, shortcut, attributes) =>
  h("button", { "data-key": shortcut, "aria-keyshortcuts": shortcut, ...attributes }, label, h("kbd", { "aria-hidden": "true" }, shortcut));

export const keyHints = () => h("p.faint.hints",
  h("kbd", "j"), h("kbd", "k"), " next and previous · ", h("kbd", "r"), " type a reason · ", h("kbd", "Enter"),
  " leave the field · ", h("kbd", "u"), " undo");

let focused = null; // the place of the row that was last worked on

document.addEventListener("focusin", ({ target }) => {
  const own = target.closest("[data-row]");
  if (own) focused = rows().indexOf(own);
});

/** Draws a view. If it is the same one again, its rows keep their text, and the focus its place. */
export function keepRows(staying, draw) {
  const inputs = () => rows().flatMap((one) =>
    [...one.querySelectorAll("input")].map((input) => [`${one.dataset.row} ${input.name}`, input]));
  const old = new Map(staying ? inputs() : []);
  const typing = [...old].find(([, input]) => input === document.activeElement)?.[0];
  draw();
  if (!staying) focused = null;
  if (focused != null) (rows()[focused] ?? rows().at(-1))?.focus({ preventScroll: true });
  for (const [name, input] of inputs().filter(([name]) => old.has(name))) {
    input.value = old.get(name).value;
    if (name === typing) input.focus({ preventScroll: true });
  }
  // When a long row is gone, the one that takes its place may begin above the screen.
  const own = document.activeElement;
  if (own.matches("[data-row]") && own.getBoundingClientRect().top < 0) own.scrollIntoView();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const own = event.target.closest("[data-row]");
  // By the key's place if it gives no Latin letter, so that a Russian layout works too.
  const pressed = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^Key/, "").toLowerCase();
  let act;
  if (event.target.matches("input, textarea, select")) {
    if (own && ["Enter", "Escape"].includes(pressed)) act = () => own.focus();
  } else if (pressed === "j" || pressed === "k") {
    act = () => rows()[own ? rows().indexOf(own) + (pressed === "j" ? 1 : -1) : 0]?.focus();
  } else if (pressed === "r") {
    act = () => own?.querySelector("input")?.focus();
  } else if (!event.repeat) {
    const buttons = [own, document.querySelector("#notice")].flatMap((part) => [...(part?.querySelectorAll("[data-key]") ?? [])]);
    const button = buttons.find((one) => one.dataset.key === pressed);
    if (button) act = () => button.click();
  }
  if (!act) return;
  event.preventDefault();
  act();
});
