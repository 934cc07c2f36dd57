// The form that turns a choice of columns into a job's spec.

import { el } from "../dom.js";
import { choices, field, form, input, select } from "../forms.js";
import { guessColumns, guessScale } from "./guesses.js";

const LOSSES = [
  ["", "By the column's type"],
  ["squared", "A quantity's mean"],
  ["absolute", "A quantity's median"],
  ["poisson", "A count"],
  ["logistic", "Classes, with probabilities"],
  ["hinge", "Two classes, by margin"],
];
const PENALTIES = [
  ["", "Tuned with lambda, else l2"],
  ["l2", "l2: fuse whole models"],
  ["l1", "l1: fuse each parameter"],
  ["elastic", "elastic: smooth and fuse"],
  ["laplacian", "laplacian: smooth only"],
  ["auto", "Choose l2 or laplacian"],
];

/** The form has its `controls`. Those of an `earlier` one for the same dataset give their values. */
export function specForm(dataset, graph, submit, earlier = {}) {
  const guess = guessColumns(dataset, Boolean(graph));
  const names = dataset.columns.map((column) => column.name);
  const numbers = dataset.columns.filter((column) => column.type === "number").map((column) => column.name);
  const controls = {};
  const add = (name, label, control, hint) =>
    field(label, (controls[name] = control), { names: [name], hint });
  const row = (...fields) => el("div", { class: "fields" }, fields);
  const recipe = graph ? null : recipeFields(numbers, guess);

  const element = form(
    "Submit job",
    () => submit(spec()),
    row(
      add("target", "Column to predict", select(names, guess.target)),
      add("loss", "Predict it as", select(LOSSES)),
      add(
        "transform",
        "Scale",
        select([
          ["none", "As it is"],
          ["log", "Logarithmic"],
        ]),
      ),
      add(
        "node",
        "Node ids",
        select([["", graph ? "Match the graph's" : "Each row is a node"], ...names], guess.node),
      ),
    ),
    recipe?.element,
    add(
      "features",
      "Features",
      choices(names, guess.features),
      "Each gets a slope per node, a shared curve, or both.",
    ),
    add(
      "name",
      "Name of the job",
      input({ value: dataset.name?.replace(/\.[a-z.]+$/i, ""), maxlength: 255 }),
    ),
    el(
      "details",
      {},
      el("summary", {}, "More options"),
      row(
        add("lambda", "Lambda", input({ placeholder: "auto" }), "auto, path, or numbers parted by spaces"),
        add("penalty", "Penalty", select(PENALTIES)),
        add(
          "time_limit",
          "Time limit in seconds",
          input({ type: "number", min: 0, step: "any", placeholder: 3600 }),
        ),
        add(
          "id_match",
          "Match ids",
          select([
            ["", "Ask if it matters"],
            ["exact", "Exactly"],
            ["loose", "Loosely: 007 is 7"],
          ]),
        ),
      ),
      add(
        "categorical",
        "Numbers that are categories",
        choices(numbers, guess.categorical),
        "Such as postal codes.",
      ),
    ),
  );

  function spec() {
    const given = Object.entries(controls).map(([name, control]) => [name, control.value]);
    const values = Object.fromEntries(given.filter(([, value]) => value !== ""));
    return {
      ...(recipe && { node: null }),
      ...values,
      dataset: dataset.id,
      graph: graph?.id ?? recipe.value(),
      lambda: values.lambda && lambdaOf(values.lambda),
      time_limit: values.time_limit && Number(values.time_limit),
    };
  }

  /** A column has one role at a time. */
  function disableTaken() {
    for (const box of controls.features.boxes)
      box.disabled = [controls.target.value, controls.node.value].includes(box.value);
    const features = controls.features.value;
    for (const box of controls.categorical.boxes) box.disabled = !features.includes(box.value);
  }

  function followTarget() {
    const { loss, transform } = guessScale(dataset.columns[controls.target.selectedIndex]);
    controls.loss.value = loss;
    controls.transform.value = transform;
  }

  controls.target.addEventListener("change", followTarget);
  element.addEventListener("change", disableTaken);
  followTarget();
  for (const name of Object.keys(earlier)) if (name !== "node") controls[name].value = earlier[name].value;
  disableTaken();
  return Object.assign(element, { controls });
}

/** How to build the graph from the table. */
function recipeFields(numbers, guess) {
  const kinds = [
    ["globe", "Latitude and longitude"],
    ["columns", "Similar values in columns"],
  ];
  const kind = select(kinds, guess.latitude && guess.longitude ? "globe" : "columns");
  const k = input({ type: "number", placeholder: "Tuned, else 10", min: 1 });
  const [latitude, longitude] = [select(numbers, guess.latitude), select(numbers, guess.longitude)];
  const columns = choices(numbers, guess.axes);
  const onGlobe = [
    field("Latitude", latitude, { names: ["graph.latitude"] }),
    field("Longitude", longitude, { names: ["graph.longitude"] }),
  ];
  const inSpace = field("Columns to compare", columns, { names: ["graph.columns"] });

  function showKind() {
    inSpace.hidden = kind.value === "globe";
    for (const each of onGlobe) each.hidden = !inSpace.hidden;
  }

  function value() {
    const place = inSpace.hidden
      ? { latitude: latitude.value, longitude: longitude.value }
      : { columns: columns.value };
    return k.value ? { ...place, k: Number(k.value) } : place;
  }

  kind.addEventListener("change", showKind);
  showKind();
  const first = [
    field("Join nodes by", kind, { names: ["graph"] }),
    field("Neighbors of each", k, { names: ["graph.k"] }),
  ];
  return { element: [el("div", { class: "fields" }, first, onGlobe), inSpace], value };
}

/** Anything but numbers goes as typed, for the service to judge. */
function lambdaOf(text) {
  const numbers = text.trim().split(/,?\s+/).map(Number);
  if (!text.trim() || !numbers.every(Number.isFinite)) return text.trim() || undefined;
  return numbers.length === 1 ? numbers[0] : numbers;
}
