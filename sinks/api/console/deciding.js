// Making a decision or withdrawing one, saying truly what became of it, and offering to undo it.

import { call, find, get } from "./api.js";
import { fill, h } from "./dom.js";
import { redraw } from "./navigation.js";
import { action } from "./queue.js";
import { form } from "./widgets.js";

/** The name that decisions are signed with, beside the key's. It lasts across tabs. */
export const moderator = {
  get: () => localStorage.getItem("molva-moderator") || null,
  set: (name) => localStorage.setItem("molva-moderator", name),
};

export const pairId = (a, b) => `pair/${JSON.stringify([a, b].toSorted(byCodePoints))}`;

function byCodePoints(a, b) {
  const [x, y] = [a, b].map((text) => [...text].map((letter) => letter.codePointAt(0)));
  const n = x.findIndex((code, place) => code !== y[place]);
  return n < 0 ? -1 : x[n] - (y[n] ?? -1);
}

/** Where a decision is made, and where the version of what it concerns is read. */
function routesOf(id) {
  const [, kind, subject] = id.match(/^(\w+)\/(.*)$/s);
  const version = async (path) => (await find(path))?.version;
  if (kind === "pair") {
    const path = ["pairs", ...JSON.parse(subject)];
    return { method: "PUT", path, version: async () => (await find(path, { forecast: true }))?.forecast.version };
  }
  if (kind === "mention") return { method: "PUT", path: ["unlinked", subject], version: async () => undefined };
  if (kind === "link") return { method: "PUT", path: ["reviews", subject, "link"], version: () => version(["reviews", subject, "link"]) };
  const record = [kind === "incident" ? "incidents" : "reviews", subject];
  return { method: "POST", path: [...record, "moderation"], version: () => version(record) };
}

function send(id, body) {
  const { method, path } = routesOf(id);
  return call(method, path, {}, body);
}

/** The way to make a decision again as it was. It refuses if what it concerns changes before then. */
async function restoring({ id, action: made, reason, objects, moderator: name }) {
  const body = ["publish", "hide"].includes(made) ? { action: made, reason }
    : ["same", "different"].includes(made) ? { same: made === "same", note: reason }
      : { object_id: objects[0] ?? null, note: reason };
  const version = await routesOf(id).version();
  return () => send(id, { ...body, moderator: name, version });
}

async function withdrawing(id) {
  const { version } = await get(["decisions", id]);
  return () => call("DELETE", ["decisions", id], { version });
}

/** `id` is the decision's in the history, and `done` says what was decided. */
export async function decide(id, body, done) {
  const replaced = /^(incident|mention)\//.test(id) ? null : await find(["decisions", id]);
  const receipt = await send(id, { ...body, moderator: moderator.get() });
  await announce(receipt, done, () => (replaced ? restoring(replaced) : withdrawing(id)));
}

export async function withdraw(decision) {
  const receipt = await call("DELETE", ["decisions", decision.id], { version: decision.version });
  await announce(receipt, "The decision is withdrawn.", () => restoring(decision));
}

/** The write is stored by now, so nothing that fails from here on is its error. */
async function announce(receipt, done, undoing = null) {
  const shown = () => get("decisions", { limit: 1, after: receipt.token });
  notify(`${done} Waiting until it shows…`);
  let undo = null;
  let late = "";
  try {
    await shown();
    undo = await undoing?.();
  } catch {
    late = " It is stored, and will show once the flow has caught up.";
  }
  async function takeBack() {
    if (!undo) await shown();
    await announce(await (undo ?? (await undoing()))(), "Undone.");
  }
  notify(done + late, undoing && form("form.row", takeBack, action("Undo", "u")));
  if (!late) redraw();
}

function notify(text, ...controls) {
  const notice = document.querySelector("#notice");
  fill(notice, h("span", text), controls, h("button.plain", { "aria-label": "Close", onclick: () => fill(notice) }, "✕"));
}
