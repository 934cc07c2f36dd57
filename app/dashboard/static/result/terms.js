// What a job's numbers are called, and what they come to in the user's terms.

import * as format from "../format.js";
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
// Huber's loss is the square, but for large errors.
const SIZES = { mse: Math.sqrt, huber: Math.sqrt, mae: Number };

export const isLogarithmic = ({ resolved }) => resolved.transform === "log" || resolved.loss === "poisson";

export const hasTargetList = (job) => Array.isArray(job.resolved.target);

const metricKeyOf = ({ result }) => (result.validation ?? result.regions)?.metric;

export function metricOf(job, metric = metricKeyOf(job)) {
  const name = METRICS[metric] ?? metric;
  return job.resolved.transform === "log" ? `${name} of logs` : name;
}

/** A score as a `figure` with its `title`, and as a `phrase`. Where it can be, that is in the target's terms. */
export function errorOf(job, score, metric = metricKeyOf(job)) {
  const named = (title, figure) => ({ title, figure, phrase: `${title.toLowerCase()} ${figure}` });
  if (metric === "error_rate" && score !== null) return named("Wrong answers", format.percent(score));
  if (!SIZES[metric] || score === null || hasTargetList(job)) return named("Error", format.short(score));
  const size = SIZES[metric](score);
  const figure = job.resolved.transform === "log" ? format.growth(size).replace("+", "") : format.short(size);
  return named("Typical error", `±${figure}`);
}

/** By what share a score is above another, in the terms of `errorOf`. */
export function excessOf(job, score, other) {
  const size = (!hasTargetList(job) && SIZES[metricKeyOf(job)]) || Number;
  return size(score) / size(other) - 1;
}

/** For what cannot follow the slider. */
export const ownStepOf = ({ result }, path) =>
  path.length > 1 &&
  `This uses step ${result.step}, at λ ${format.short(result.lambda)}. For another, run the job again at that lambda.`;

/** Those that have a score, the best first. */
export const baselinesOf = ({ result }) =>
  Object.entries(result.validation.baselines)
    .filter(([, score]) => score !== null)
    .map(([name, score]) => ({ key: name, name: BASELINES[name], score }))
    .sort((a, b) => a.score - b.score);

/** The keys of an object that has a member for each linear prediction, largest class first, or else null. */
export const outputsOf = ({ job, classes }) =>
  classes?.length > 2 ? classes : hasTargetList(job) ? targetsOf(job) : null;

/** Each coefficient's `label` and `keys`. Beside slopes an intercept means little, since it holds at 0. */
export function coefficientsOf({ job, classes }) {
  const slopes = job.result.features.map((feature) => feature.name);
  const [title, names] = slopes.length
    ? ["Own slope", job.resolved.slope_scale === 0 ? [] : slopes]
    : ["Coefficient", hasTargetList(job) ? targetsOf(job) : ["intercept"]];
  const paths =
    classes?.length > 2
      ? classes.flatMap((each) => names.map((name) => [each, name]))
      : names.map((name) => [name]);
  return paths.map((keys) => ({ keys, label: [title, ...keys].join(": ") }));
}

/** What coefficients and shared effects add up to. */
export function linearScaleOf(job) {
  const { classes } = job.result;
  if (classes) return classes.length > 2 ? "each class's score" : `the score of ${classes[1]}`;
  return isLogarithmic(job) ? `log ${targetsOf(job).join(", ")}` : targetsOf(job).join(", ");
}

/** A linear prediction in the target's units. That of a class stays a score. */
export const levelOf = (job, linear) => format.number(isLogarithmic(job) ? Math.exp(linear) : linear);

/** A change of the linear prediction. */
export const changeOf = (job, linear) => (isLogarithmic(job) ? format.growth(linear) : format.change(linear));

/** A coefficient's title, and the round number of `units` for which to show it. */
export function unitOf(name, columns) {
  const column = columns.find((each) => each.column === name);
  if (!column?.spread || column.type === "boolean") return { title: name, units: 1 };
  if (column.type === "date") {
    const [words, units] =
      column.spread > 90 ? ["year", 365.25] : column.spread > 7 ? ["month", 30.44] : ["day", 1];
    return { title: `${name}, per ${words}`, units };
  }
  const units = 10 ** Math.floor(Math.log10(column.spread));
  return { title: `${name}, per ${format.number(units)}`, units };
}
