// What the service found in an uploaded file.

import { el, table, warningNotes } from "../dom.js";
import * as format from "../format.js";

export function datasetReport({ n_rows: rows, columns, report }) {
  const range = ({ min, max }) => min !== null && format.range(min, max);
  const shown = [
    ["Column", (column) => column.name, "name"],
    ["Type", (column) => column.type],
    ["Missing", (column) => format.number(column.missing), "number"],
    ["Distinct", (column) => format.number(column.distinct), "number"],
    ["Range", range, "number"],
  ];
  return [
    summary(report.read, format.count(rows, "row"), format.count(columns.length, "column")),
    warningNotes(report.warnings),
    table("Columns", shown, columns),
  ];
}

export function graphReport({ n_nodes: nodes, n_edges: edges, report }) {
  const { source, target, weight } = report.columns;
  const unusual = (n, noun, fate) => n > 0 && `${format.count(n, noun)} ${fate}`;
  return [
    summary(
      report.read,
      format.count(nodes, "node"),
      format.count(edges, "edge"),
      format.count(report.n_components, "component"),
      `from ${source} to ${target}, ${weight === null ? "unweighted" : `weighted by ${weight}`}`,
      report.distance_scale && `a distance of ${format.number(report.distance_scale)} has weight 0.5`,
      unusual(report.isolated_nodes, "node", "without an edge"),
      unusual(report.self_loops, "self-loop", "dropped"),
      unusual(report.zero_weights, "zero weight", "dropped"),
      unusual(report.repeated + report.reversed, "duplicate", "merged"),
    ),
    warningNotes(report.warnings),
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
