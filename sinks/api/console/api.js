// Calls to the public API. Paths are relative, so the console also works behind a proxy's prefix.

import { queryString } from "./dom.js";

export class Problem extends Error {
  constructor(status, document) {
    super(document.detail);
    this.status = status;
    this.document = document;
  }
}

/** The API key lasts as long as the browser's tab. */
export const key = {
  get: () => sessionStorage.getItem("molva-key") ?? "",
  set: (value) => sessionStorage.setItem("molva-key", value),
};

export function request(method, target, body, type = "application/json") {
  const headers = { Accept: "application/json", "Content-Type": type };
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  return fetch(target, { method, headers, body });
}

async function call(method, path, query, body) {
  const target = `v1/${[path].flat().map(encodeURIComponent).join("/")}${queryString(query)}`;
  const response = await request(method, target, body && JSON.stringify(body)).catch(() => {
    throw new Problem(0, { detail: "The query service does not answer." });
  });
  if (response.ok) return response.json();
  throw new Problem(response.status, await response.json().catch(() => ({ detail: response.statusText })));
}

/** `path` is one segment under /v1, or a list of them. */
export const get = (path, query = {}) => call("GET", path, query);

/** Null for what is not there, or not open to this key: the rest of the view still shows. */
export function find(path, query = {}) {
  return get(path, query).catch((problem) => ([403, 404, 410].includes(problem.status) ? null : Promise.reject(problem)));
}

/** Makes a write, and returns once reads show it. */
export async function write(method, path, body) {
  const receipt = await call(method, path, {}, body);
  await get("stats", { after: receipt.token });
}

/** Sets `object_name` on reviews. One that points to its object by id carries no name of its own. */
export async function nameObjects(reviews) {
  for (const review of reviews) review.object_name ??= review.object?.name;
  const unnamed = reviews.filter((review) => review.object_id && !review.object_name);
  await Promise.allSettled([...Map.groupBy(unnamed, (review) => review.object_id)].map(async ([id, group]) => {
    const { name } = await get(["objects", id]);
    for (const review of group) review.object_name = name;
  }));
}
