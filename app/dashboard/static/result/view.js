// Lays out a result, and keeps its parts at the step of the path that is chosen.

import { get, getAll } from "../api.js";
import { el, fill, warningNotes } from "../dom.js";
import { baselinesCard } from "./baselines.js";
import { clustersCard } from "./clusters.js";
import { downloadsMenu } from "./downloads.js";
import { mapCard } from "./map.js";
import { pathCard } from "./path.js";
import { predictCard } from "./predict.js";
import { sharedCard } from "./shared.js";
import { summaryTiles } from "./summary.js";

const HANDFUL_OF_CLUSTERS = 10;

export async function resultView(job, body, tools, signal) {
  fill(body, el("p", { class: "card empty", role: "status" }, "Loading the result…"));
  const [path, effects, dataset] = await Promise.all([
    getAll(`jobs/${job.id}/path`, signal),
    getAll(`jobs/${job.id}/shared`, signal),
    // An imported model has no uploads.
    job.resolved.dataset && get(`datasets/${job.resolved.dataset}`, {}, signal),
  ]);

  // Each part is an element with `show(point)`, for a point of the path.
  const summary = summaryTiles(job, dataset);
  const downloads = downloadsMenu(job, effects);
  const predict = predictCard(job, dataset, signal);
  const map = mapCard(job, predict.pick, signal);
  const slider = path.length > 1 && pathCard(job, path, show, signal);
  const clusters = job.result.n_clusters !== null && clustersCard(job, signal);
  const baselines = job.result.validation && baselinesCard(job);
  const shared = effects.length > 0 && sharedCard(job, effects, signal);

  function show(point) {
    for (const part of [summary, downloads, predict, map, slider, clusters]) if (part) part.show(point);
  }

  const row = (wide, ...narrow) =>
    el("div", { class: wide && "wide-and-narrow" }, wide, el("div", { class: "stack" }, narrow));
  tools.prepend(downloads);
  fill(
    body,
    summary,
    warningNotes(job.result.warnings.map((warning) => warning.message)),
    row(map, slider, baselines || predict),
    shared,
    baselines ? row(clusters, predict) : clusters,
  );
  show(firstPoint(job, path));
  if (shared) await shared.draw();
}

/** A whole path ends in consensus, where there is nothing to see. */
function firstPoint(job, path) {
  if (job.resolved.lambda !== "path") return path[job.result.step];
  const coarse = path.findLast((point) => point.n_clusters >= path.at(-1).n_clusters + HANDFUL_OF_CLUSTERS);
  return coarse ?? path[path.length >> 1];
}
