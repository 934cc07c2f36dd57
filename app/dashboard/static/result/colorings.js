// What nodes can be colored by.

import { targetsOf } from "../jobs/status.js";
import { byClass, byGroup, byNumber } from "./scales.js";
import { coefficientsOf, hasTargetList } from "./terms.js";

/** Each has a `label`, the `field` and `keys` to ask the API for, and `scaleOf(values)`. */
export function coloringsOf(result) {
  const { job, classes } = result;
  const { n_clusters: clusters, regions } = job.result;
  const outcome = { scaleOf: classes ? byClass(classes) : byNumber(), isNumber: !classes };
  const perTarget = (label, field) =>
    hasTargetList(job)
      ? targetsOf(job).map((name) => ({ label: `${label}: ${name}`, field, keys: [name], ...outcome }))
      : [{ label, field, ...outcome }];
  const probability = (name) => ({
    label: `Probability: ${name}`,
    field: "probabilities",
    keys: [name],
    scaleOf: byNumber(),
    isNumber: true,
  });
  const coefficient = ({ label, keys }) => ({
    label,
    field: "coefficients",
    keys,
    scaleOf: byNumber({ isSigned: true }),
    isNumber: true,
  });
  return [
    regions && { label: "Region", field: "region", scaleOf: byGroup("further regions") },
    ...perTarget("Prediction", "prediction"),
    clusters !== null && { label: "Cluster", field: "cluster", scaleOf: byGroup("smaller clusters") },
    ...perTarget("Label", "target"),
    { label: "Support", field: "support", scaleOf: byClass(["labeled", "inferred", "unreachable"]) },
    ...(job.resolved.loss === "logistic" ? classes.map(probability) : []),
    ...coefficientsOf(result).map(coefficient),
  ].filter(Boolean);
}
