// The fields that settle how a file is read.

import { el } from "../dom.js";
import { field, input, select } from "../forms.js";

export function readingFields(collection) {
  const option = (label, name, control, hint) => field(label, control, { names: [name], hint });
  const detected = (...values) => select([["", "Detect"], ...values]);
  const named = () => input({ placeholder: "Detect" });
  const common = [
    option("First row", "header", detected(["true", "Names the columns"], ["false", "Is data"])),
    option("Delimiter", "delimiter", detected("comma", "semicolon", "tab", "pipe", "whitespace")),
    option("Decimal mark", "decimal", detected([".", "Point, as in 1.5"], [",", "Comma, as in 1,5"])),
    option("Sheet or layer", "sheet", named()),
    option("Encoding", "encoding", named()),
  ];
  if (collection === "datasets") {
    return [
      ...common,
      option("Dates", "date_order", detected(["day_first", "Day first"], ["month_first", "Month first"])),
      option(
        "Values that count as empty",
        "missing",
        el("textarea", { rows: 2, placeholder: "price=TBD" }),
        "One to a line, as column=value.",
      ),
    ];
  }
  const meanings = [
    ["", "From the file"],
    ["similarity", "Larger is more alike"],
    ["distance", "Larger is farther"],
    ["unweighted", "All 1"],
  ];
  return [
    ...common,
    option("Source column", "source", named()),
    option("Target column", "target", named()),
    option("Weight column", "weight", named()),
    option("Weights", "weight_is", select(meanings)),
  ];
}

export const linesOf = (text = "") =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** From the text of the fields that are filled in, by name. */
export function queryOf({ missing, ...options }) {
  const { weight_is: meaning, ...others } = options;
  return { ...(meaning === "unweighted" ? { ...others, weight: "" } : options), missing: linesOf(missing) };
}
