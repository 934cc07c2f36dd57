// What nodes can be colored by, and the colors and the legend for each.

import { el, swatch } from "../dom.js";
import * as format from "../format.js";
import { targetsOf } from "../jobs/status.js";
import { CATEGORIES, DIVERGING, RISING } from "./charts.js";
import { coefficientsOf, hasTargetList, isLogarithmic } from "./terms.js";

// The scale leaves out this share at each end, or a few outliers would take all its colors.
const CLIPPED = 0.01;
const SHADES = 64;
const PALER = CATEGORIES.map((color) => mix(color, "#ffffff", 0.5));

/** Each has a `label`, the `field` and `keys` to ask the API for, and `paint(values)`: `{colorOfValue, key}`. */
export function coloringsOf(job) {
  const { classes, n_clusters: clusters } = job.result;
  const outcome = classes ? byClass(classes) : byNumber({ isLog: isLogarithmic(job) });
  const perTarget = (label, field) =>
    hasTargetList(job)
      ? targetsOf(job).map((name) => ({ label: `${label}: ${name}`, field, keys: [name], paint: outcome }))
      : [{ label, field, paint: outcome }];
  const probability = (name) => ({
    label: `Probability: ${name}`,
    field: "probabilities",
    keys: [name],
    paint: byNumber({}),
  });
  const coefficient = ({ label, keys }) => ({
    label: `Coefficient: ${label}`,
    field: "coefficients",
    keys,
    paint: byNumber({ isSigned: true }),
  });
  return [
    ...perTarget("Prediction", "prediction"),
    ...(clusters === null ? [] : [{ label: "Cluster", field: "cluster", paint: byCluster }]),
    ...perTarget("Label", "target"),
    { label: "Support", field: "support", paint: byClass(["labeled", "inferred", "unreachable"]) },
    ...(job.resolved.loss === "logistic" ? classes.map(probability) : []),
    ...coefficientsOf(job).map(coefficient),
  ];
}

/** The largest clusters and the first classes have a color of their own. The rest take turns at paler ones. */
export const colorOf = (rank) => CATEGORIES[rank] ?? PALER[rank % PALER.length];

const keyOf = (names, others) => [
  names.slice(0, CATEGORIES.length).map((name, rank) => el("span", {}, swatch(colorOf(rank)), name)),
  names.length > CATEGORIES.length && el("span", {}, `Paler: ${others}`),
];

function byClass(names) {
  const ranks = new Map(names.map((name, rank) => [name, rank]));
  return () => ({ colorOfValue: (name) => colorOf(ranks.get(name)), key: keyOf(names, "other classes") });
}

function byCluster(values) {
  const last = values.reduce((a, b) => Math.max(a, b), -1);
  const names = Array.from({ length: Math.min(last, CATEGORIES.length) + 1 }, (_, cluster) =>
    String(cluster),
  );
  return { colorOfValue: colorOf, key: keyOf(names, "smaller clusters") };
}

const byNumber =
  ({ isLog, isSigned }) =>
  (values) => {
    const [least, most] = rangeOf(Float64Array.from(values).sort());
    if (!(least < most)) {
      return {
        colorOfValue: () => RISING[2],
        key: values.length > 0 && el("span", {}, swatch(RISING[2]), format.number(least)),
      };
    }
    const [there, back] = isLog && least > 0 ? [Math.log, Math.exp] : [Number, Number];
    const reach = Math.max(-least, most);
    const [low, high, stops] =
      isSigned && least < 0 && most > 0 ? [-reach, reach, DIVERGING] : [there(least), there(most), RISING];
    const shades = Array.from({ length: SHADES }, (_, at) => along(stops, at / SHADES));
    const shadeOf = (value) => Math.floor((SHADES * (there(value) - low)) / (high - low));
    const ramp = el("div", { style: `background: linear-gradient(to right, ${stops})` });
    const ticks = [low, (low + high) / 2, high].map((end) => el("span", {}, format.tick(back(end))));
    return {
      colorOfValue: (value) => shades[Math.min(SHADES - 1, Math.max(0, shadeOf(value)))],
      key: el("div", { class: "ramp" }, ramp, ticks),
    };
  };

function rangeOf(sorted) {
  const cut = Math.floor(CLIPPED * sorted.length);
  return sorted[cut] < sorted.at(-1 - cut) ? [sorted[cut], sorted.at(-1 - cut)] : [sorted[0], sorted.at(-1)];
}

/** The color at a share, below 1, of the way through the stops. */
function along(stops, share) {
  const place = share * (stops.length - 1);
  return mix(stops[Math.floor(place)], stops[Math.floor(place) + 1], place % 1);
}

function mix(first, second, share) {
  const [from, to] = [first, second].map((color) => color.match(/\w\w/g).map((hex) => parseInt(hex, 16)));
  return `rgb(${from.map((channel, at) => Math.round(channel + share * (to[at] - channel)))})`;
}
