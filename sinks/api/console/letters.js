// Dead letters: the events that could not be processed, and replaying them.

import { call, get, may } from "./api.js";
import { address, fill, h, link } from "./dom.js";
import { pager } from "./navigation.js";
import { badge, card, chips, count, facts, faint, form, heading, moment, orNone, plural } from "./widgets.js";

export const deadLetters = (id, query) => (id ? oneLetter(id) : list(query));

export const letterTotal = ({ total, capped }) => (capped ? `Over ${count(total)} dead letters` : plural(total, "dead letter"));

const origin = (letter) => `${letter.topic}, partition ${letter.partition}, offset ${letter.offset}`;

async function list(query) {
  const filters = { stage: query.stage, reason: query.reason };
  const [letters, counts, admin] = await Promise.all([
    get("dead-letters", { ...filters, limit: 50, cursor: query.cursor }), get(["dead-letters", "counts"]), may("admin"),
  ]);
  const item = (letter) => h("article.item",
    h("div.row", badge(letter.reason, "negative"), letter.event && h("h3", letter.event), faint(`in ${letter.stage}`, moment(letter.time))),
    h("p.text", letter.detail),
    h("div.row", faint(`From ${origin(letter)}`), admin && link("dead-letters", letter.id, "Payload and replay →")));
  const inForce = Object.entries(filters).filter(([, value]) => value);
  return [
    heading(letterTotal(counts), faint("Events that could not be processed. One that is replayed stays here until it expires.")),
    chips(inForce.map(([name, value]) => [`${name}: ${value}`, address("dead-letters", null, { ...filters, [name]: null })])),
    card(null,
      orNone(letters.items.map(item), inForce.length ? "None is of this kind." : "There are none."),
      admin && letters.items.length > 1 && replayForm(letters.items, `Replay these ${count(letters.items.length)}`),
      pager("dead-letters", null, query, letters.next)),
  ];
}

async function oneLetter(id) {
  const letter = await get(["dead-letters", id]);
  const payload = new TextDecoder().decode(Uint8Array.from(atob(letter.payload), (byte) => byte.charCodeAt(0)));
  return [
    heading(`Dead letter ${letter.id}`, badge(letter.reason, "negative")),
    card(null,
      facts({ event: letter.event, from: origin(letter), stage: letter.stage, time: moment(letter.time), detail: letter.detail }),
      replayForm([letter], "Replay")),
    card(letter.truncated ? "The start of its payload" : "Payload", payload ? h("pre.text", payload) : faint("It is empty.")),
  ];
}

function replayForm(letters, label) {
  const outcome = h("div.outcome", { role: "status" });
  async function replay() {
    const { replayed, skipped } = await call("POST", ["dead-letters", "replay"], {}, { ids: letters.map((letter) => letter.id) });
    fill(outcome,
      replayed > 0 && h("p", `${count(replayed)} sent back into the flow. What fails again becomes a new dead letter.`),
      skipped.map(({ id, reason }) => h("p.warning", `${id} was not replayed: ${reason}.`)));
  }
  return form("form.row", replay, h("button", label), outcome);
}
