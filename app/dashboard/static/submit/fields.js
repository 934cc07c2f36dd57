// The fields of a new job, each named as its value is.

import { button, el } from "../dom.js";
import { choices, field, fieldRow, input, select } from "../forms.js";
import { isTime } from "./guesses.js";
import { ID_MATCHES, LOSSES, PENALTIES } from "./spec.js";

const SCALES = [
  ["none", "As it is"],
  ["log", "Logarithmic"],
];
const GRAPHS = [
  ["globe", "Latitude and longitude"],
  ["plane", "Map coordinates x and y"],
  ["polygons", "Polygons that touch"],
  ["time", "Order in time"],
  ["columns", "Similar values in columns"],
];
const CONTIGUITIES = [
  ["queen", "A corner or a side"],
  ["rook", "A side"],
];

/** Gives the `layout` to show, and the `fields` in it by name. */
export function jobFields({ columns }, hasGraph) {
  const fields = {};
  const namesOf = (isWanted) => columns.filter(isWanted).map((column) => column.name);
  const all = namesOf((column) => column.type !== "geometry");
  const numbers = namesOf((column) => column.type === "number");
  const optional = (blank, names) => select([["", blank], ...names]);

  function add(name, label, control, options = {}) {
    return (fields[name] = field(label, control, { names: [name], ...options }));
  }
  const addColumns = (name, label, control, options) =>
    add(name, label, control, { columns: () => [control.value].flat(), ...options });
  const addPlace = (name, label, control) => addColumns(name, label, control, { names: [`graph.${name}`] });

  const features = choices(all);
  function tick(names) {
    features.value = names;
    features.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const tools = [
    button("All", () => tick(all), { class: "link" }),
    button("None", () => tick([]), { class: "link" }),
  ];

  const layout = [
    fieldRow(
      addColumns("target", "Column to predict", select(all)),
      add("loss", "Predict it as", select(LOSSES)),
      add("transform", "Scale", select(SCALES)),
      addColumns("node", "Node ids", optional(hasGraph ? "Match the graph's" : "Each row is a node", all)),
    ),
    fieldRow(
      add("graph", "Join nodes by", select(GRAPHS)),
      addPlace("latitude", "Latitude", select(numbers)),
      addPlace("longitude", "Longitude", select(numbers)),
      addPlace("x", "East, x", select(numbers)),
      addPlace("y", "North, y", select(numbers)),
      addPlace("polygons", "Polygons", select(namesOf((column) => column.type === "geometry"))),
      add("contiguity", "Neighbors share", select(CONTIGUITIES), { names: ["graph.contiguity"] }),
      addPlace("time", "Time", select(namesOf(isTime))),
      addPlace("series", "Series", optional("There is only one", all)),
      add("k", "Neighbors of each", input({ type: "number", placeholder: "Tuned, else 10", min: 1 }), {
        names: ["graph.k"],
      }),
    ),
    addPlace("columns", "Columns to compare", choices(numbers)),
    addColumns("features", "Features", features, {
      tools,
      hint: "Each gets a slope per node, a shared curve, or both.",
    }),
    fieldRow(
      add("regions", "Regions or periods", input({ placeholder: "None" }), {
        hint: "How many to find, or auto.",
      }),
      add("name", "Name of the job", input({ maxlength: 255 })),
    ),
    el(
      "details",
      {},
      el("summary", {}, "More options"),
      el(
        "div",
        { class: "stack" },
        fieldRow(
          add("lambda", "Lambda", input({ placeholder: "auto" }), {
            hint: "auto, path, or one or more numbers.",
          }),
          add("n_clusters", "Number of clusters", input({ type: "number", min: 1 }), {
            hint: "In place of lambda.",
          }),
          add("penalty", "Penalty", select(PENALTIES)),
          add("holdout", "Hold out", select(holdoutsOf(columns))),
          addColumns("weight", "Row weights", optional("All 1", numbers)),
          addColumns("exposure", "Exposure of a count", optional("None", numbers)),
          add(
            "time_limit",
            "Time limit in seconds",
            input({ type: "number", min: 0, step: "any", placeholder: 3600 }),
          ),
          add("id_match", "Match ids", select(ID_MATCHES)),
        ),
        addColumns("shared", "One effect everywhere", choices(all), {
          hint: "Such as a season. By default tuned.",
        }),
        addColumns("categorical", "Read as categories", choices(all), { hint: "Such as postal codes." }),
        addColumns("more_targets", "Also predict", choices(numbers), { hint: "Only without features." }),
        add("other", "Other settings", el("textarea", { rows: 3, placeholder: '{"seed": 1}' }), {
          hint: "Any fields of the API's spec, as JSON. They overrule the form.",
        }),
      ),
    ),
  ];
  return { layout, fields };
}

function holdoutsOf(columns) {
  const option = (how, label) => (column) => [
    JSON.stringify({ [how]: column.name }),
    `${label} ${column.name}`,
  ];
  return [
    ["", "Rows like the unlabeled ones"],
    ['"random"', "Random rows"],
    ...columns.filter(isTime).map(option("time", "The latest by")),
    ...columns.map(option("group", "Whole groups of")),
  ];
}
