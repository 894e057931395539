// The API key in use, and the name that decisions are signed with.

import { get, key } from "./api.js";
import { moderator } from "./deciding.js";
import { fill, h } from "./dom.js";
import { redraw } from "./navigation.js";
import { card, facts, faint, field, form, heading } from "./widgets.js";

export function keyForm() {
  const use = (values) => {
    if (/[^ -~]/.test(values.key)) throw new Error("A key has only Latin letters, digits and signs.");
    key.set(values.key.trim());
    redraw();
  };
  return card(key.get() ? "Use another key" : "Sign in",
    h("p", "The key stays in this tab, and is sent only to this service."),
    form("form.row", use, field("key", "API key", { type: "password", required: true }), h("button.primary", "Use")),
    key.get() && h("p", h("button", { onclick: () => (key.set(""), redraw()) }, "Sign out")));
}

export async function ownKey() {
  const own = await get("key");
  const saved = h("span.faint", { role: "status" });
  const rename = ({ name }) => (moderator.set(name.trim()), fill(saved, "Saved."));
  return [
    heading(own.name ? `Key ${own.name}` : "Key", !own.name && faint("This service has no keys, so everything is allowed.")),
    own.name && card("Its rights", facts({
      scopes: own.scopes.join(", "),
      "writes for": own.scopes.includes("write") ? own.sources.join(", ") || "any source" : null,
      rate: own.rate ? `${own.rate} requests a second` : "no limit",
    })),
    own.scopes.includes("moderate") && card("Your name",
      h("p", "It is recorded with the decisions that you make in this browser."),
      form("form.row", rename, field("name", "Name", { value: moderator.get(), maxlength: 200 }), h("button", "Save"), saved)),
    own.name && keyForm(),
  ];
}
