// What a job's numbers are called.

import { targetsOf } from "../jobs/status.js";

const METRICS = {
  mse: "Mean squared error",
  mae: "Mean absolute error",
  huber: "Huber loss",
  pinball: "Pinball loss",
  poisson_deviance: "Poisson deviance",
  brier: "Brier score",
  error_rate: "Error rate",
};
const BASELINES = {
  global: "One model for all",
  neighbor_mean: "Neighbors' mean",
  local: "No fusion, λ = 0",
  uncorrected: "Without the trees",
};

export const isLogarithmic = ({ resolved }) => resolved.transform === "log" || resolved.loss === "poisson";

export const hasTargetList = (job) => Array.isArray(job.resolved.target);

export function metricOf({ result, resolved }) {
  const name = METRICS[result.validation.metric] ?? result.validation.metric;
  return resolved.transform === "log" ? `${name} of logs` : name;
}

/** Those that have a score, the best first. */
export const baselinesOf = ({ result }) =>
  Object.entries(result.validation.baselines)
    .filter(([, score]) => score !== null)
    .map(([name, score]) => ({ name: BASELINES[name], score }))
    .sort((a, b) => a.score - b.score);

/** Each coefficient's `label`, and the `keys` that lead to it in an item's `coefficients`. */
export function coefficientsOf(job) {
  const { classes, features } = job.result;
  const names =
    hasTargetList(job) && !features.length
      ? targetsOf(job)
      : ["intercept", ...features.map((feature) => feature.name)];
  const paths =
    classes?.length > 2
      ? classes.flatMap((each) => names.map((name) => [each, name]))
      : names.map((name) => [name]);
  return paths.map((keys) => ({ keys, label: keys.join(": ") }));
}

/** What coefficients and shared effects add up to. */
export function linearScaleOf(job) {
  const { classes } = job.result;
  if (classes) return classes.length > 2 ? "each class's score" : `the score of ${classes[1]}`;
  return isLogarithmic(job) ? `log ${targetsOf(job).join(", ")}` : targetsOf(job).join(", ");
}
