// The headline figures.

import { el, fill, tile } from "../dom.js";
import * as format from "../format.js";
import { baselinesOf, errorOf, excessOf, metricOf } from "./terms.js";

export function summaryTiles({ job, path, regions: found }, datasets) {
  const element = el("dl", { class: "tiles" });
  const { validation, regions, step: chosen } = job.result;
  const rows = datasets.reduce((sum, dataset) => sum + dataset.n_rows, 0);

  function show(point) {
    const origin =
      path.length > 1 ? `Step ${point.step}, of 0 to ${path.length - 1}` : "The penalty's weight";
    fill(
      element,
      validation ? scoreTiles(job, point) : rows > 0 && tile("Rows", format.number(rows), "In the table"),
      regions &&
        tile(found[0]?.start === undefined ? "Regions" : "Periods", regions.count, "Each has a regression"),
      tile(
        "Clusters",
        format.number(point.n_clusters),
        point.n_clusters === null ? "This penalty forms none" : "Each shares one model",
      ),
      tile("Lambda", format.short(point.lambda), [
        origin,
        validation && point.step === chosen && ", as chosen",
      ]),
      tile(
        "Duality gap",
        format.short(point.gap),
        point.gap === null ? "This penalty proves none" : "Proven distance from optimal",
      ),
    );
  }
  return Object.assign(element, {
    follows: ["step"],
    load:
      ({ step }) =>
      () =>
        show(path[step]),
  });
}

function scoreTiles(job, point) {
  // Only the chosen step's score includes the trees, as its predictions do.
  const score = point.step === job.result.step ? job.result.validation.score : point.score;
  const { title, figure } = errorOf(job, score);
  const bare = job.resolved.boost && point.step !== job.result.step ? ", before the trees" : "";
  const error = tile(
    `${title}, held out`,
    figure,
    `${metricOf(job)} ${format.short(score)}${bare}${title === "Error" ? "; 0 is perfect" : ""}`,
  );
  // The other baselines are this model with a part left out.
  const best = baselinesOf(job).find(({ key }) => key === "global" || key === "neighbor_mean");
  if (score === null || !best?.score) return error;
  const change = excessOf(job, score, best.score);
  const difference = `${format.percent(Math.abs(change))} ${change > 0 ? "more" : "less"}`;
  const words = Math.abs(change) < 0.005 ? "The same" : difference;
  return [error, tile("Error against a baseline", words, best.name)];
}
