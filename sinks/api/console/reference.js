// The API reference, drawn from /openapi.json, with a form to try each route.

import { key, request } from "./api.js";
import { address, fill, h, queryString } from "./dom.js";
import { badge, card, faint, field, form, heading, table, withCode } from "./widgets.js";

const published = async (path) => (await fetch(path)).json();

export async function reference(chosen) {
  const spec = await published("openapi.json");
  const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, about]) => ({ path, method: method.toUpperCase(), ...about })));
  const name = (route) => `${route.method} ${route.path}`;
  const one = routes.find((route) => name(route) === chosen);
  if (one) return oneRoute(one, spec.components.schemas);
  const row = (route) => [
    [badge(route.method, route.method), " ", h("a", { href: address("api", name(route)) }, h("code", route.path))], withCode(route.summary),
  ];
  const listed = (title, wanted) => card(title, h("div.routes", table(["Route", "What it does"],
    routes.filter((route) => route.path.startsWith("/v1/") === wanted).toSorted(byPath).map(row))));
  const documents = ["openapi.json", "asyncapi.json", "schemas/review", "schemas/object", "schemas/page"];
  return [
    heading("API", faint(`Molva ${spec.info.version}`), documents.map((href) => h("a", { href }, href))),
    listed("Records and queries", true),
    listed("The service", false),
  ];
}

const byPath = (a, b) => a.path.localeCompare(b.path);

async function oneRoute(route, models) {
  const answer = h("div", { "aria-live": "polite" });
  const [type, content] = Object.entries(route.requestBody?.content ?? {})[0] ?? [];
  const result = Object.values(Object.values(route.responses)[0].content ?? {})[0];
  const row = (parameter) => [
    [h("code", parameter.name), parameter.required && " *"],
    field(parameter.name, outline(parameter.schema, models), { required: parameter.required, "aria-label": parameter.name }),
    h("span.faint", withCode(parameter.description ?? parameter.schema.description),
      String(parameter.schema.default ?? "") && ` Default: ${parameter.schema.default}`),
  ];
  return [
    heading(`${route.method} ${route.path}`, h("span", withCode(route.description)), (route.security[0]?.key ?? []).map((scope) => badge(`scope: ${scope}`))),
    card("Try it",
      form("form", async (values) => fill(answer, await attempt(route, values, type)),
        table(["Parameter", "Value", ""], (route.parameters ?? []).map(row), "No parameters."),
        content && h("textarea", { name: "$body", rows: 10, "aria-label": "body" }, await body(route, content)),
        h("p", h("button.primary", "Send"))),
      answer),
    result?.schema && card("Shape of the answer", h("pre", pretty(shape(result.schema, models)))),
  ];
}

const pretty = (value) => JSON.stringify(value, null, 2);

async function body(route, content) {
  const kind = route.path.match(/^\/v1\/(page|review|object)s$/)?.[1];
  return pretty(kind ? (await published(`schemas/${kind}`)).examples[0] : content.example);
}

async function attempt(route, { $body, ...values }, type) {
  const path = route.path.slice(1).replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    delete values[name];
    return encodeURIComponent(value);
  });
  const target = new URL(path + queryString(values), new URL(".", location.href));
  const response = await request(route.method, target, $body, type);
  const text = await response.text();
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const signed = key.get() && ' -H "Authorization: Bearer $MOLVA_KEY"'; // the secret stays off the screen
  const data = $body ? ` -H 'Content-Type: ${type}' --data-raw ${quoted($body)}` : "";
  return [
    h("pre", `curl -X ${route.method} ${quoted(target.href)}${signed}${data}`),
    badge(`${response.status} ${response.statusText}`, response.ok ? "positive" : "negative"),
    h("pre", text && response.headers.get("Content-Type")?.includes("json") ? pretty(JSON.parse(text)) : text),
  ];
}

/** A value with the shape of a schema, and the names of types in place of data. */
function shape(schema, models, within = []) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return within.includes(name) ? name : shape(models[name], models, [...within, name]);
  }
  const inner = (part) => shape(part, models, within);
  if (schema.anyOf) return inner(schema.anyOf.find((part) => part.type !== "null"));
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.properties) return Object.fromEntries(Object.entries(schema.properties).map(([k, v]) => [k, inner(v)]));
  if (schema.type === "array") return (schema.prefixItems ?? [schema.items ?? {}]).map(inner);
  if (schema.type === "object") return schema.additionalProperties ? { "…": inner(schema.additionalProperties) } : {};
  return schema.type ?? "any";
}

const outline = (schema, models) => String(shape(schema, models));
