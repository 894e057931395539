// The search box, which suggests objects by their names while one types.

import { get } from "./api.js";
import { address, fill, h } from "./dom.js";
import { go } from "./navigation.js";
import { choice, faint, field, form } from "./widgets.js";

const PAUSE_MS = 150;

export function searchBox(query = {}, ...more) {
  const type = query.type ?? "review";
  // Filters and sort orders belong to one type, and taking words as typed belongs to one text.
  const search = (values) => go(address("search", null, values.type === type
    ? { ...query, ...values, cursor: null, correct: values.q === query.q ? query.correct : null }
    : { q: values.q, type: values.type }));
  return form("form.row", search,
    suggesting(field("q", "Search in English, Russian, Turkish or Chinese", { type: "search", value: query.q })),
    choice("type", { review: "Reviews", object: "Objects", page: "Pages" }, type),
    more,
    h("button.primary", "Search"));
}

function suggesting(input) {
  const list = h("div.suggestions", { id: "suggestions", role: "listbox", onmousedown: (event) => event.preventDefault() });
  Object.assign(input, { autocomplete: "off", role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let [timer, chosen] = [null, -1];

  function show(objects) {
    const option = (one, n) => h("a", { href: address("objects", one.id), role: "option", id: `suggestion-${n}`, tabindex: -1 },
      one.name, " ", faint(one.address, one.city));
    input.ariaExpanded = String(fill(list, objects.map(option)).hasChildNodes());
    choose(-1);
  }

  function choose(n) {
    chosen = n;
    [...list.children].forEach((option, place) => (option.ariaSelected = String(place === n)));
    input.setAttribute("aria-activedescendant", list.children[n]?.id ?? "");
  }

  async function suggest() {
    const [q, own] = [input.value, timer];
    // Suggestions are a courtesy. If they fail, the search itself will say why.
    const found = q.trim() ? await get("complete", { q: q.slice(0, 200), limit: 6 }).catch(() => null) : null;
    if (own === timer) show(found?.objects ?? []);
  }

  function close() {
    clearTimeout(timer);
    timer = null;
    show([]);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, PAUSE_MS);
    choose(-1);
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const [step, size] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], list.children.length];
    if (size && (step || event.key === "Escape" || (event.key === "Enter" && chosen >= 0))) event.preventDefault();
    if (step) choose(((chosen + 1 + step + size + 1) % (size + 1)) - 1);
    if (event.key === "Enter") list.children[chosen]?.click();
    if (event.key === "Enter" || event.key === "Escape") close();
  });
  return h("div.suggesting", input, list);
}
