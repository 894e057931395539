// The moderators' queue.

import { get, nameObjects } from "./api.js";
import { address, h } from "./dom.js";
import { moderationForm, reviewBody, verdict } from "./review.js";
import { card, faint, heading, nextPage, orNone, plural } from "./widgets.js";

const QUEUES = { pending: "Held for a decision", flagged: "Published with a flag", spam: "Spam", duplicate: "Duplicates", hidden: "Hidden" };

export async function moderation(_, query) {
  const status = query.status ?? "pending";
  const queue = await get("moderation", { status, limit: 20, cursor: query.cursor });
  await nameObjects(queue.items);
  const tab = ([name, title]) =>
    h("a.facet", { href: address("moderation", null, { status: name }), "aria-current": name === status }, title);
  const item = (review) => h("article.item", h("p.row", verdict(review)), reviewBody(review), moderationForm(review));
  return [
    heading("Moderation", faint("The oldest come first. A decision outranks every check, and outlasts a recrawl.")),
    h("div.aside-left",
      h("aside.card", Object.entries(QUEUES).map(tab)),
      card(plural(queue.total, "review"),
        orNone(queue.items.map(item), "This queue is empty."),
        nextPage("moderation", null, { status }, queue.next))),
  ];
}
