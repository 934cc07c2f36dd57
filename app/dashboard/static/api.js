// Calls of the public API. A refusal is thrown as a `Problem`.

import { askForKey, currentKey } from "./key.js";

export class Problem extends Error {
  constructor({ detail, status, field, column }) {
    super(detail);
    Object.assign(this, { status, field, column });
  }

  /** Whether the same call may well succeed in a moment. */
  get isPassing() {
    return this.status === undefined || this.status >= 500;
  }
}

/** Relative, so that the service may sit under a proxy's prefix. A list repeats its parameter. */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, one]),
  );
  return pairs.length ? `v1/${path}?${new URLSearchParams(pairs)}` : `v1/${path}`;
}

async function call(path, { query, headers, ...options }) {
  const key = currentKey();
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(address(path, query), {
    ...options,
    headers: { ...headers, ...authorization },
  }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem({ detail: "The service does not answer. Check that it is running." });
  });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const refusal = await response.json().catch(() => ({}));
  const problem = new Problem({
    detail: `The answer was ${response.status}.`,
    ...refusal,
    status: response.status,
  });
  if (problem.status === 401 && (key !== currentKey() || (await askForKey(key ? problem.message : "")))) {
    return call(path, { query, headers, ...options });
  }
  throw problem;
}

export const get = async (path, query, signal) => (await call(path, { query, signal })).json();

export async function getAll(path, signal) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { cursor, limit: 1000 }, signal);
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export async function post(path, value, query, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", body: JSON.stringify(value), headers, query, signal })).json();
}

export async function upload(path, file, query, signal) {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await call(path, { method: "POST", body: file, headers, query, signal })).json();
}

export const getFile = async (path, query) => (await call(path, { query })).blob();

export const remove = (path) => call(path, { method: "DELETE" });
