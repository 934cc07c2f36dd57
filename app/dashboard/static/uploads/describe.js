// What tells one upload from another.

import { get } from "../api.js";
import * as format from "../format.js";

export const NOUNS = { datasets: "table", graphs: "graph" };

export const titleOf = (upload) => upload.name?.trim() || `Upload ${upload.id.slice(0, 8)}`;

export const sizeOf = (upload) =>
  upload.columns
    ? `${format.count(upload.n_rows, "row")} · ${format.count(upload.columns.length, "column")}`
    : `${format.count(upload.n_nodes, "node")} · ${format.count(upload.n_edges, "edge")}`;

/** A job's `datasets`, and its `graph` if that is an upload. An imported model has neither. */
export async function uploadsOf({ resolved }, signal) {
  const [graph, ...datasets] = await Promise.all([
    typeof resolved.graph === "string" ? get(`graphs/${resolved.graph}`, {}, signal) : undefined,
    ...[resolved.dataset ?? []].flat().map((id) => get(`datasets/${id}`, {}, signal)),
  ]);
  return { datasets, graph };
}
