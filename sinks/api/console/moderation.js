// The moderators' queue.

import { get, nameObjects } from "./api.js";
import { address, h } from "./dom.js";
import { moderationForm, reviewBody, verdict } from "./review.js";
import { card, faint, heading, nextPage, orNone, plural } from "./widgets.js";

const QUEUES = { pending: "Held for a decision", flagged: "Published with a flag", spam: "Spam", duplicate: "Duplicates", hidden: "Hidden" };

function evidence(incident) {
  const days = incident.first_day ? `from ${incident.first_day} to ${incident.last_day}` : "with no date";
  return h("p",
    `${plural(incident.reviews, "vote")} ${days}, ${incident.signs.join(" and ")}, with an average of ${incident.average}. `,
    `Usual would be ${incident.usual} such votes. The earlier average is ${incident.earlier_average ?? "unknown"}. `,
    `A decision here covers the ${incident.waiting} that wait, of which this is the first.`);
}

export async function moderation(_, query) {
  const status = query.status ?? "pending";
  const queue = await get("moderation", { status, limit: 20, cursor: query.cursor });
  await nameObjects(queue.items);
  const tab = ([name, title]) =>
    h("a.facet", { href: address("moderation", null, { status: name }), "aria-current": name === status }, title);
  const item = (review) =>
    h("article.item", h("p.row", verdict(review)), review.incident && evidence(review.incident), reviewBody(review), moderationForm(review));
  return [
    heading("Moderation", faint("The oldest come first. A decision outranks every check, and outlasts a recrawl.")),
    h("div.aside-left",
      h("aside.card", Object.entries(QUEUES).map(tab)),
      card(plural(queue.total, "item"),
        orNone(queue.items.map(item), "This queue is empty."),
        nextPage("moderation", null, { status }, queue.next))),
  ];
}
