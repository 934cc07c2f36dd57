// Calls of the public API. A refusal is thrown as a `Problem`.

import { askForKey, currentKey } from "./key.js";

/** It has the members of the API's error, such as `status`, `field`, `column` and `value`. */
export class Problem extends Error {
  constructor({ detail, ...members }) {
    super(detail);
    Object.assign(this, members);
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

/** Gives what `read` makes of the answer. */
async function call(path, options, read = (response) => response.json()) {
  const { query, headers, ...rest } = options;
  const key = currentKey();
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};
  function lost() {
    rest.signal?.throwIfAborted();
    throw new Problem({ detail: "The service does not answer. Check that it is running." });
  }
  const response = await fetch(address(path, query), {
    ...rest,
    headers: { ...headers, ...authorization },
  }).catch(lost);
  if (response.ok) return read(response).catch(lost);
  // A proxy's refusal is not JSON.
  const refusal = await response.json().catch(() => ({}));
  const problem = new Problem({
    detail: `The answer was ${response.status}.`,
    ...refusal,
    status: response.status,
  });
  if (problem.status !== 401) throw problem;
  if (key !== currentKey() || (await askForKey(key ? "This key is not known." : ""))) {
    return call(path, options, read);
  }
  throw new Problem({ detail: "This service needs a key. Choose “Change key” to give one.", status: 401 });
}

export const get = (path, query, signal) => call(path, { query, signal });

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

function send(method, path, value, { headers, ...options } = {}) {
  const body = JSON.stringify(value);
  return call(path, {
    method,
    body,
    headers: { "Content-Type": "application/json", ...headers },
    ...options,
  });
}

/** `options` are `query`, `headers` and `signal`. */
export const post = (path, value, options) => send("POST", path, value, options);

export const put = (path, value) => send("PUT", path, value);

export const remove = (path) => call(path, { method: "DELETE" }, async () => {});

const withFile = (file) => ({
  method: "POST",
  body: file,
  headers: { "Content-Type": "application/octet-stream" },
});

export const upload = (path, file, query, signal) => call(path, { ...withFile(file), query, signal });

const MAX_NAME_LENGTH = 200;

/** Stores a table or a graph under its file's name. */
export const store = (collection, file, query, signal) =>
  upload(collection, file, { ...query, name: file.name.slice(0, MAX_NAME_LENGTH) }, signal);

/** Saves the answer under the name that the service gives it. With a `file`, that is posted. */
export function save(path, query, file, signal) {
  return call(path, { ...(file && withFile(file)), query, signal }, async (response) => {
    const [, name] = response.headers.get("Content-Disposition").match(/filename(?:="|\*=utf-8'')([^"]+)/);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
    URL.revokeObjectURL(href);
  });
}

/** Submits a job. Called again with the same `attempt` and spec, it makes no second one. */
export function submitJob(spec, attempt, signal) {
  const text = JSON.stringify(spec);
  // `randomUUID` exists only on localhost and under TLS.
  if (attempt.spec !== text) {
    Object.assign(attempt, { spec: text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  }
  return post("jobs", spec, { headers: { "Idempotency-Key": attempt.key }, signal }).catch((problem) => {
    if (problem.isPassing) problem.message += " Then try again: that will not make a second job.";
    throw problem;
  });
}
