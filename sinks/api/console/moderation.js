// The moderators' queues.

import { get, nameObjects } from "./api.js";
import { address, h, link } from "./dom.js";
import { evidence, incidentForm } from "./incident.js";
import { pageOrFirst, pager } from "./navigation.js";
import { keyHints, row } from "./queue.js";
import { moderationForm, reviewBody, verdict } from "./review.js";
import { card, chips, faint, heading, orNone, plural, spaced } from "./widgets.js";

const QUEUES = { pending: "Held for a decision", flagged: "Published with a flag", spam: "Spam", duplicate: "Duplicates", hidden: "Hidden" };

export async function moderation(_, query) {
  const status = query.status ?? "pending";
  const filters = { object: query.object, author: query.author, reason: query.reason };
  const queue = await pageOrFirst("moderation", null, query, (cursor) => get("moderation", { status, ...filters, limit: 20, cursor }));
  await nameObjects(queue.items);
  const to = (changes) => address("moderation", null, { status, ...filters, ...changes });
  const tab = ([name, title]) => h("a.facet", { href: to({ status: name }), "aria-current": name === status }, title);
  const inForce = Object.entries(filters).filter(([, value]) => value);
  return [
    heading("Moderation", faint("The oldest come first. A decision outranks every check, and outlasts a recrawl.")),
    queue.items.length > 0 && keyHints(),
    h("div.aside-left",
      h("aside.card.tabs", Object.entries(QUEUES).map(tab), h("a.facet", { href: address("decisions") }, "Decided")),
      h("div.stack",
        chips(inForce.map(([name, value]) => [`${name}: ${spaced(value)}`, to({ [name]: null })])),
        card(plural(queue.total, "item"),
          orNone(queue.items.map((review) => item(review, to)), "This queue is empty."),
          pager("moderation", null, query, queue.next)))),
  ];
}

function item(review, to) {
  const { incident } = review;
  const reasons = h("p.row", verdict(review, (reason) => to({ reason })));
  if (!incident) return row(review.id, reasons, reviewBody(review), moderationForm(review));
  return row(incident.id, reasons,
    h("h3", link("incidents", incident.id, `An incident on ${review.object_name ?? incident.object_id}`)),
    evidence(incident), h("blockquote", reviewBody(review)), incidentForm(incident));
}
