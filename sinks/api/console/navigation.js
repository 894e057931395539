// Moving between views and through pages of a list, and coming back to where one was.

import { address, h } from "./dom.js";

export const redraw = () => window.dispatchEvent(new Event("redraw"));

/** Goes to a view. If it is the present one, it is read again. */
export function go(target) {
  if (new URL(target, location.href).hash === location.hash) redraw();
  else location.hash = target;
}

// A view is drawn after its data has come, which is too late for the browser's own restoring.
history.scrollRestoration = "manual";
let shown = null; // the entry of the browser's history whose view is on the screen

export function saveScroll() {
  if (shown) sessionStorage.setItem(`molva-scroll ${shown}`, window.scrollY);
}

window.addEventListener("pagehide", saveScroll);

export function restoreScroll() {
  if (!history.state) history.replaceState(String(Math.random()), "");
  if (history.state !== shown) window.scrollTo(0, Number(sessionStorage.getItem(`molva-scroll ${history.state}`)));
  shown = history.state;
}

/** Previous and Next. A cursor leads only forwards, so the tab remembers the page that each one came from. */
export function pager(view, id, query, next) {
  const to = (cursor) => address(view, id, { ...query, cursor });
  if (next) sessionStorage.setItem(`molva-before ${to(next)}`, query.cursor ?? "");
  const before = query.cursor && sessionStorage.getItem(`molva-before ${to(query.cursor)}`);
  return Boolean(query.cursor || next) && h("p.pager",
    h("span", query.cursor && h("a", { href: to(before), rel: "prev" }, before == null ? "← First page" : "← Previous")),
    next && h("a", { href: to(next), rel: "next" }, "Next →"));
}

/** A page of a list. If all from its cursor on is gone, as when a queue's last page is done, it gives the first. */
export async function pageOrFirst(view, id, query, read) {
  const found = await read(query.cursor);
  if (found.items.length || !query.cursor) return found;
  delete query.cursor;
  history.replaceState(history.state, "", address(view, id, query));
  return read(undefined);
}
