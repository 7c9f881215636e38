// The server's JSON API.

import { packed } from "./parts.js";

/** A failure that is no bug in the page. Its message says what to do. */
export class Problem extends Error {}

/** A value may be a function, which is called only when its request has its turn. */
export function queryString(query) {
  const given = Object.entries(query ?? {})
    .map(([key, value]) => [key, typeof value === "function" ? value() : value])
    .filter(([, value]) => value != null);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const url = (path, query) => `api/${path}${queryString(query)}`;

/** Gives every part in an answer the page's one form: {boxes, outline?}. */
function withParts(value) {
  if (!value || typeof value !== "object") return value;
  if ("box" in value) {
    const { box, outline, ...rest } = value;
    return {
      ...withParts(rest),
      boxes: rest.boxes ?? (box ? [box] : []),
      outline: outline && packed(outline),
    };
  }
  for (const key of Object.keys(value)) value[key] = withParts(value[key]);
  return value;
}

async function send(method, path, query, body) {
  const json = body && !(body instanceof FormData);
  const options = json
    ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }
    : { body };
  const response = await fetch(url(path, query), { method, ...options }).catch(() => {
    throw new Problem("The server does not answer. Start cbir serve again, then retry.");
  });
  if (response.status === 401) location.reload();
  if (response.ok) return response.status === 204 ? null : withParts(await response.json());
  const { message } = await response.json().catch(() => ({}));
  const problem = new Problem(message ?? `The server answered ${response.status}. Try again.`);
  throw Object.assign(problem, { outdated: response.status === 409 });
}

let queue = Promise.resolve();

/** One at a time, so that answers come in the order that things were done. */
function inTurn(...request) {
  const result = queue.then(() => send(...request));
  queue = result.catch(() => {});
  return result;
}

export const api = {
  /** It sees every change that was asked for before it, and none after. */
  get: (path, query) => inTurn("GET", path, query),
  /** For what does not depend on changes under way. */
  peek: (path, query) => send("GET", path, query),
  post: (path, query, body) => inTurn("POST", path, query, body),
  patch: (path, query, body) => inTurn("PATCH", path, query, body),
  delete: (path, query) => inTurn("DELETE", path, query),
};
