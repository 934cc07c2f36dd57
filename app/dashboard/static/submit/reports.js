// What the service found in an uploaded file.

import { el, table, warningNotes } from "../dom.js";
import { emptyingOffer } from "../forms.js";
import * as format from "../format.js";
import { sizeOf } from "../uploads/describe.js";
import { readingFields } from "../uploads/reading.js";

export const reportOf = (upload, countAsEmpty) =>
  upload.columns ? datasetReport(upload, countAsEmpty) : graphReport(upload);

function datasetReport(dataset, countAsEmpty) {
  const range = ({ min, max }) => min !== null && format.range(min, max);
  // In a column that is mostly 0, or has few values, 0 is hardly a stand-in.
  const zeros = ({ name, zeros: count, min, distinct }) =>
    count > 0 &&
    min === 0 &&
    distinct > 5 &&
    count < dataset.n_rows / 2 && [format.count(count, "zero"), emptyingOffer(name, ["0"], countAsEmpty)];
  const shown = [
    ["Column", (column) => column.name, "name"],
    ["Type", (column) => (column.type === "geometry" ? "polygons" : column.type)],
    ["Empty", (column) => format.number(column.missing), "number"],
    ["Distinct", (column) => format.number(column.distinct), "number"],
    ["Range", (column) => [range(column), el("div", { class: "hint" }, zeros(column))], "number"],
  ];
  return [
    summary(dataset.report.read, sizeOf(dataset)),
    warningNotes(dataset.report.warnings, readingFields("datasets")),
    table("Columns", shown, dataset.columns),
  ];
}

function graphReport(graph) {
  const { report } = graph;
  const { source, target, weight } = report.columns;
  const unusual = (n, noun, fate) => n > 0 && `${format.count(n, noun)} ${fate}`;
  return [
    summary(
      report.read,
      sizeOf(graph),
      format.count(report.n_components, "component"),
      `from ${source} to ${target}, ${weight === null ? "unweighted" : `weighted by ${weight}`}`,
      report.distance_scale && `a distance of ${format.number(report.distance_scale)} has weight 0.5`,
      unusual(report.isolated_nodes, "node", "without an edge"),
      unusual(report.self_loops, "self-loop", "dropped"),
      unusual(report.zero_weights, "zero weight", "dropped"),
      unusual(report.repeated + report.reversed, "duplicate", "merged"),
    ),
    warningNotes(report.warnings, readingFields("graphs")),
  ];
}

function summary(read, ...findings) {
  const parts = [
    ...findings,
    `read as ${read.format.replace("_", " ")}`,
    read.is_matrix && "an adjacency matrix",
    read.sheet && `sheet ${read.sheet}`,
    read.skipped_lines && `${format.count(read.skipped_lines, "line")} skipped`,
    read.skipped_columns.length && `left out: ${read.skipped_columns.join(", ")}`,
  ];
  return el("p", { class: "subtitle" }, parts.filter(Boolean).join(" · "));
}
