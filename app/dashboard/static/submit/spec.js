// From the form's values to a job's spec, and back.

import { Problem } from "../api.js";

/** The keys of the spec's `graph` for each kind that the form offers. The first tells the kind. */
export const GRAPH_KEYS = {
  globe: ["latitude", "longitude", "k"],
  plane: ["x", "y", "k"],
  polygons: ["polygons", "contiguity"],
  time: ["time", "series"],
  columns: ["columns", "k"],
};
export const LOSSES = [
  ["", "By the column's type"],
  ["squared", "A quantity's mean"],
  ["absolute", "A quantity's median"],
  ["poisson", "A count"],
  ["logistic", "Classes, with probabilities"],
  ["hinge", "Two classes, by margin"],
];
export const PENALTIES = [
  ["", "Tuned with lambda, else l2"],
  ["l2", "l2: fuse whole models"],
  ["l1", "l1: fuse each parameter"],
  ["elastic", "elastic: smooth and fuse"],
  ["laplacian", "laplacian: smooth only"],
  ["auto", "Choose l2 or laplacian"],
];
export const ID_MATCHES = [
  ["", "Ask if it matters"],
  ["exact", "Exactly"],
  ["loose", "Loosely, so that 007 is 7"],
];
const OPTIONS = { loss: LOSSES, penalty: PENALTIES, id_match: ID_MATCHES };
const TEXTS = ["name", "node", "transform", "weight", "exposure", ...Object.keys(OPTIONS)];
const NUMBERS = ["lambda", "regions", "n_clusters", "time_limit"];
const LISTS = ["features", "categorical", "shared"];

const isFilled = ([, value]) => value !== "" && value !== null && value?.length !== 0;
const filledIn = (pairs) => Object.fromEntries(pairs.filter(isFilled));

export function specOf(values, dataset, graph) {
  const targets = [values.target, ...values.more_targets];
  const recipe = () =>
    filledIn(GRAPH_KEYS[values.graph].map((key) => [key, key === "k" ? numbersOf(values.k) : values[key]]));
  const spec = {
    dataset: dataset.id,
    graph: graph?.id ?? (values.graph === "columns" ? { columns: [], ...recipe() } : recipe()),
    target: targets.length > 1 ? targets : values.target,
    ...filledIn(TEXTS.map((name) => [name, name === "name" ? values.name.trim() : values[name]])),
    ...filledIn(NUMBERS.map((name) => [name, numbersOf(values[name])])),
    ...filledIn(LISTS.map((name) => [name, values[name]])),
    ...(values.holdout && { holdout: JSON.parse(values.holdout) }),
  };
  // Left out, a column that is called `id` would name the nodes.
  if (!graph) spec.node = values.graph === "time" ? undefined : (spec.node ?? null);
  return { ...spec, ...otherSettings(values.other) };
}

/** The values that give this spec again. What the form has no field for goes to `other`. */
export function valuesOf(spec, resolved) {
  const { dataset, graph = resolved.graph, target, holdout, refit, warm_start, ...rest } = spec;
  const [first, ...more] = [target ?? resolved.target].flat();
  const isChain = Boolean(graph?.time);
  const values = {
    ...Object.fromEntries([...TEXTS, ...NUMBERS, "k", "series"].map((name) => [name, ""])),
    ...Object.fromEntries(LISTS.map((name) => [name, []])),
    transform: "none",
    node: (typeof graph !== "string" && !isChain && resolved.node) || "",
    target: first,
    more_targets: more,
    holdout: holdout ? JSON.stringify(holdout) : "",
  };
  const other = {};
  for (const [name, value] of Object.entries(rest).filter(([, value]) => value !== null)) {
    const isOffered = OPTIONS[name]?.some(([option]) => option === value) ?? true;
    if (TEXTS.includes(name) && isOffered) values[name] = value;
    else if (NUMBERS.includes(name)) values[name] = [value].flat().join(" ");
    // No shared columns is not the same as leaving them open.
    else if (LISTS.includes(name) && (value.length || name !== "shared")) values[name] = value;
    else other[name] = value;
  }
  if (typeof graph !== "string") {
    const given = filledIn(Object.entries(graph));
    const fits = (keys) => keys[0] in given && Object.keys(given).every((key) => keys.includes(key));
    const kind = Object.keys(GRAPH_KEYS).find((each) => fits(GRAPH_KEYS[each]));
    if (kind) Object.assign(values, given, { graph: kind, k: String(given.k ?? "") });
    else Object.assign(other, { graph }, isChain && { node: null });
  }
  return { ...values, other: Object.keys(other).length ? JSON.stringify(other, null, 1) : "" };
}

/** Anything but numbers goes as typed, for the service to judge. */
function numbersOf(text) {
  const numbers = text.trim().split(/,?\s+/).map(Number);
  if (!text.trim() || !numbers.every(Number.isFinite)) return text.trim();
  return numbers.length === 1 ? numbers[0] : numbers;
}

export function otherSettings(text) {
  try {
    const settings = JSON.parse(text.trim() || "{}");
    if (settings?.constructor === Object) return settings;
  } catch {
    // Refused below, like any other text that is no object.
  }
  throw new Problem({
    detail: "This is not a JSON object. Check its braces, quotes and commas.",
    field: "other",
    status: 422,
  });
}
