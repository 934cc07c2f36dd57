// Cells that a job would refuse, named before it is submitted.

import { el } from "../dom.js";
import { emptyingOffer } from "../forms.js";
import * as format from "../format.js";

const DEGREES = { latitude: [-90, 90], longitude: [-180, 360] };
const TEXT_FORMATS = ["csv", "json_lines"];

/** A note for each fault of this column, where it is chosen in the field `role`. */
export function concernsOf(dataset, column, role, values, countAsEmpty) {
  const place = TEXT_FORMATS.includes(dataset.report.read.format) ? "Line" : "Row";
  const note = ({ line, cells, fault }) =>
    el(
      "p",
      { class: "note warn" },
      line ? `${place} ${line}, column '${column.name}': ` : `Column '${column.name}': `,
      fault,
      cells.length > 0 && emptyingOffer(column.name, cells, countAsEmpty),
    );
  return faultsOf(column, role, values).map(note);
}

function faultsOf(column, role, values) {
  const { type, invalid, invalid_values: spellings, min, max } = column;
  const atEnd = (end, fault) => ({ line: column[`${end}_line`], cells: [String(column[end])], fault });
  const [low, high] = DEGREES[role] ?? [-Infinity, Infinity];
  const others = invalid > 1 ? ` So it is with ${format.count(invalid - 1, "more cell")}.` : "";
  const isCategory = ["features", "shared"].includes(role) && values.categorical.includes(column.name);
  const isLogged = role === "target" && values.transform === "log";
  return [
    invalid > 0 &&
      !isCategory && {
        line: column.invalid_line,
        cells: spellings,
        fault: `${spellings.length ? `'${spellings[0]}'` : "A cell"} is not a ${type} like the rest.${others}`,
      },
    type === "number" && min < low && atEnd("min", `${min} is no ${role}.`),
    type === "number" && max > high && atEnd("max", `${max} is no ${role}.`),
    type === "number" && isLogged && min <= 0 && atEnd("min", `${min} has no place on a logarithmic scale.`),
  ].filter(Boolean);
}
