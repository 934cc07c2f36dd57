// The headline figures.

import { el, fill } from "../dom.js";
import * as format from "../format.js";
import { baselinesOf, metricOf } from "./terms.js";

export function summaryTiles(job, dataset) {
  const element = el("dl", { class: "tiles" });
  const { validation, step, n_steps: steps } = job.result;

  function show(point) {
    const origin = steps > 1 ? `Step ${point.step + 1} of ${steps}` : "The penalty's weight";
    fill(
      element,
      validation
        ? scoreTiles(job, point)
        : dataset && tile("Rows", format.number(dataset.n_rows), dataset.name ?? "In the table"),
      tile(
        "Clusters",
        format.number(point.n_clusters),
        point.n_clusters === null ? "This penalty forms none" : "Each shares one model",
      ),
      tile(
        "Lambda",
        format.short(point.lambda),
        validation && point.step === step ? "Chosen on held-out labels" : origin,
      ),
      tile(
        "Duality gap",
        format.short(point.gap),
        point.gap === null ? "This penalty proves none" : "Proven distance from optimal",
      ),
    );
  }
  return Object.assign(element, { show });
}

function scoreTiles(job, { score }) {
  const error = tile("Held-out error", format.short(score), metricOf(job));
  const [best] = baselinesOf(job);
  if (score === null || !best?.score) return error;
  const change = score / best.score - 1;
  const difference = `${format.percent(Math.abs(change))} ${change > 0 ? "more" : "less"} error`;
  const words = Math.abs(change) < 0.005 ? "The same error" : difference;
  return [error, tile("Against the best baseline", words, best.name)];
}

const tile = (name, figure, note) =>
  el("div", {}, el("dt", {}, name), el("dd", { class: "figure" }, figure), el("dd", { class: "hint" }, note));
