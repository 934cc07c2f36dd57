// One prediction in words: its value, interval or probabilities, its warnings, and why.

import { bars, el, facts } from "../dom.js";
import * as format from "../format.js";
import { targetsOf } from "../jobs/status.js";
import { changeOf, hasTargetList, levelOf, linearScaleOf } from "./terms.js";

const MAX_PROBABILITIES = 5;
const MAX_CONTRIBUTIONS = 8;
const WARNINGS = {
  outside_range: "A value lies outside the range of the labeled rows.",
  far_from_data: "This place is far from the data, so one model for all nodes scored it.",
  unseen_category: "No labeled row has this category, so it counts as empty.",
  moved_node: "The job has this id at another place. It was scored by the place given here.",
  no_neighbors: "No label reaches this node, so one model for all nodes scored it.",
};

/** For a fitted row, a node or a new row. Only a fitted row has a `target`. */
export function answerOf(job, { prediction, interval, probabilities, target, contributions, warnings }) {
  if (prediction === null)
    return el("p", {}, "No prediction: the node has no place, or no label reaches it.");
  const figure = (name) => {
    const own = (each) => (hasTargetList(job) ? each?.[name] : each);
    return el(
      "div",
      {},
      el("p", { class: "hint" }, `Predicted ${name}`),
      el("p", { class: "figure" }, format.value(own(prediction))),
      own(interval) &&
        el(
          "p",
          {},
          `90% interval: ${own(interval)
            .map((end) => format.number(end))
            .join(" to ")}`,
        ),
      target !== undefined && el("p", {}, `Label: ${target === null ? "none" : format.value(own(target))}`),
    );
  };
  const likeliest = Object.entries(probabilities ?? {})
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_PROBABILITIES);
  return [
    targetsOf(job).map(figure),
    probabilities && facts(likeliest.map(([name, share]) => [name, format.percent(share)])),
    warnings.map((code) => el("p", { class: "note warn", role: "note" }, WARNINGS[code] ?? code)),
    contributions && explanationOf(job, contributions, prediction),
  ];
}

function explanationOf(job, contributions, prediction) {
  const { classes } = job.result;
  const output = classes?.length > 2 ? prediction : hasTargetList(job) ? targetsOf(job)[0] : null;
  const { baseline, ...parts } = output === null ? contributions : contributions[output];
  const ranked = Object.entries(parts)
    .filter(([, size]) => size !== 0)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rest = ranked.splice(MAX_CONTRIBUTIONS);
  if (rest.length)
    ranked.push([format.count(rest.length, "other"), rest.reduce((sum, [, size]) => sum + size, 0)]);
  const what = classes ? (output === null ? linearScaleOf(job) : `the score of ${output}`) : (output ?? "it");
  return el(
    "div",
    { role: "group", "aria-label": "Explanation" },
    el("p", { class: "hint" }, `On average ${what} is ${levelOf(job, baseline)}. Here that changes by:`),
    bars(
      ranked.map(([name, size]) => ({
        name,
        size,
        figure: changeOf(job, size),
        kind: size < 0 ? "fall" : "rise",
      })),
    ),
  );
}
