// Calls to the public API. Paths are relative, so the console also works behind a proxy's prefix.

import { queryString } from "./dom.js";

const READ_MS = 20_000;
const THROTTLED_TRIES = 30;

export class Problem extends Error {
  constructor(status, document) {
    super(document.detail);
    this.status = status;
    this.document = document;
  }

  /** Asking again later may help. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

let rights = null;

/** The API key lasts as long as the browser's tab. */
export const key = {
  get: () => sessionStorage.getItem("molva-key") ?? "",
  set(value) {
    sessionStorage.setItem("molva-key", value);
    rights = null;
  },
};

/** Whether the key has a scope. */
export async function may(scope) {
  rights ??= await get("key");
  return rights.scopes.includes(scope);
}

export function request(method, target, body, type = "application/json", signal = null) {
  const headers = { Accept: "application/json", "Content-Type": type };
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  return fetch(target, { method, headers, body, signal });
}

/** `path` is one segment under /v1, or a list of them. A key that is over its rate waits for its turn. */
export async function call(method, path, query = {}, body = undefined) {
  const target = `v1/${[path].flat().map(encodeURIComponent).join("/")}${queryString(query)}`;
  for (let tries = 1; ; tries++) {
    const signal = method === "GET" && !query.after ? AbortSignal.timeout(READ_MS) : null;
    const response = await request(method, target, body && JSON.stringify(body), undefined, signal).catch(() => {
      const doubt = method === "GET" ? "" : " It may or may not have stored this.";
      throw new Problem(0, { detail: `The query service does not answer.${doubt}` });
    });
    if (response.ok) return response.json();
    if (response.status !== 429 || tries === THROTTLED_TRIES) {
      throw new Problem(response.status, await response.json().catch(() => ({ detail: response.statusText })));
    }
    const seconds = Number(response.headers.get("Retry-After")) + Math.random() / 2;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

export const get = (path, query = {}) => call("GET", path, query);

/** Null for what is not there, or not open to this key: the rest of the view still shows. */
export function find(path, query = {}) {
  return get(path, query).catch((problem) => ([403, 404, 410].includes(problem.status) ? null : Promise.reject(problem)));
}

/** A map from each of some members' ids to its cluster. Unknown ones are left out. */
export async function clustersOf(ids) {
  const wanted = [...new Set(ids.filter(Boolean))];
  const pages = [];
  while (wanted.length) pages.push(await get("objects", { id: wanted.splice(0, 25) }));
  const clusters = pages.flatMap((page) => page.items);
  return new Map(clusters.flatMap((cluster) => [...cluster.members, ...cluster.former_ids].map((id) => [id, cluster])));
}

/** Sets `object_name` on reviews to their cluster's present name, or else to the one that they give. */
export async function nameObjects(reviews) {
  const clusters = await clustersOf(reviews.map((review) => review.object_id));
  for (const review of reviews) {
    review.object_name = clusters.get(review.object_id)?.name ?? review.object_name ?? review.object?.name;
  }
}
