// Scores a new row from a form, or a file of them.

import { post, save } from "../api.js";
import { card, el, fill } from "../dom.js";
import { field, fieldRow, form, input, select } from "../forms.js";
import * as format from "../format.js";
import { filePicker } from "../uploads/picker.js";
import { linesOf } from "../uploads/reading.js";
import { answerOf } from "./answer.js";

const SHOWN_AT_FIRST = 24;

export function predictCard({ job, columns, layout }, pageSignal) {
  // A polygon cannot be typed, so such a row is placed among its neighbors.
  const isPlaced = columns.some((each) => each.is_place) && !columns.some((each) => each.type === "geometry");
  const asked = columns.filter(
    (each) => isPlaced || !each.is_place || job.resolved.features.includes(each.column),
  );
  const inputs = new Map(asked.map((column) => [column.column, inputFor(column, layout)]));
  const neighbors = el("textarea", { rows: 2, required: true });
  const known = input();
  const answer = el("div", { class: "answer", role: "status" });
  let step, asking;

  /** An answer holds only for the inputs and the step that gave it. */
  function dropAnswer() {
    asking?.abort();
    fill(answer);
  }

  async function send() {
    dropAnswer();
    const signal = AbortSignal.any([pageSignal, (asking = new AbortController()).signal]);
    const values = Object.fromEntries(
      [...inputs].map(([name, { value }]) => [name, cellOf(name, value.trim())]),
    );
    const node = isPlaced
      ? { values, node: known.value.trim() || null }
      : { values, neighbors: linesOf(neighbors.value).map((id) => ({ node: id })) };
    const query = { step, explain: true };
    const [found] = (await post(`jobs/${job.id}/predict`, { nodes: [node] }, { query, signal })).predictions;
    fill(
      answer,
      answerOf(job, found),
      found.prediction !== null && el("p", { class: "hint" }, originOf(found)),
    );
  }

  // As text, 1.5 would be read by the table's decimal mark.
  function cellOf(name, text) {
    const isNumber = columns.some((each) => each.column === name && each.type === "number");
    return isNumber && text && Number.isFinite(Number(text)) ? Number(text) : text || null;
  }

  function pick(node) {
    dropAnswer();
    if (!isPlaced) neighbors.value = [...new Set([...linesOf(neighbors.value), node])].join("\n");
    const place = new Map(placeOf(job, layout, node));
    const axes = asked.filter((each) => isPlaced && each.is_place).map(({ column }) => column);
    const isKnown = axes.every((name) => place.has(name));
    for (const name of axes) inputs.get(name).value = isKnown ? place.get(name) : "";
    known.value = isKnown ? "" : node;
    element.scrollIntoView({ block: "nearest" });
    element.querySelector("button.primary").focus({ preventScroll: true });
  }

  const fields = [...inputs].map(([name, control]) => field(name, control, { columns: () => [name] }));
  const others = fields.splice(SHOWN_AT_FIRST);
  const single = form("Predict", send, [
    !isPlaced &&
      field("Neighbors", neighbors, { names: ["nodes[0].neighbors"], hint: "Their ids, one to a line." }),
    fields.length > 0 && fieldRow(fields),
    isPlaced && field("Or the id of a known node", known, { names: ["nodes[0].node"] }),
    others.length > 0 &&
      el("details", {}, el("summary", {}, `${others.length} more columns`), fieldRow(others)),
  ]);
  if (job.resolved.exposure) inputs.get(job.resolved.exposure).required = true;
  single.addEventListener("input", dropAnswer);

  const scoreFile = (file, query, signal) =>
    save(`jobs/${job.id}/predict`, { ...query, step, format: "csv" }, file, signal);
  const picker = filePicker({ collection: "datasets", noun: "new rows", send: scoreFile }, pageSignal);
  const many = el("details", {}, el("summary", {}, "Score a file, and download its predictions"), picker);
  const note = asked.some((each) => !each.is_place) && "An empty feature counts as average.";
  const element = card("Score a new row", { note }, single, answer, many);
  const load = (choices) => () => ((step = choices.step), dropAnswer());
  return Object.assign(element, { follows: ["step"], load, pick });
}

function inputFor({ column, type, categories, is_place: isPlace, min, max }, { timeline }) {
  // A series may be new, so it is typed.
  if (categories.length && !isPlace) return select([["", "Unknown"], ...categories]);
  if (type === "date")
    return input({ placeholder: min === null ? "2024-10-31" : `${format.day(min)} to ${format.day(max)}` });
  if (type === "category") return input({ placeholder: `Such as ${timeline?.series?.[0] ?? column}` });
  return input({ placeholder: min !== null && format.range(min, max).replaceAll(",", "") });
}

/** The cells that put a row where this node is, as far as the layout shows them. */
function placeOf({ resolved }, { kind, nodes, x, y, timeline }, node) {
  const at = nodes.indexOf(node);
  if (at < 0) return [];
  const graphs = [resolved.graph, resolved.graph?.across].flat().filter(Boolean);
  const cells = graphs.flatMap((graph) => {
    const [east, north] = graph.columns ?? [graph.longitude ?? graph.x, graph.latitude ?? graph.y];
    const isDrawn = kind === (graph.latitude ? "coordinates" : "columns");
    return [
      [graph.series, timeline?.series?.[at]],
      ...(isDrawn
        ? [
            [east, x[at]],
            [north, y[at]],
          ]
        : []),
    ];
  });
  const time = timeline?.times[at];
  return [...cells, [timeline?.column, timeline?.is_date && time !== null ? format.day(time) : time]];
}

function originOf({ neighbors, cluster, region }) {
  const label = ({ target }) => (typeof target === "object" ? "" : ` (${format.value(target)})`);
  const nearest = neighbors.slice(0, 3).map((each) => `${each.node}${label(each)}`);
  return [
    neighbors.length > 0 &&
      `From ${format.count(neighbors.length, "neighbor")}, such as ${nearest.join(", ")}.`,
    cluster !== null && ` In cluster ${cluster}.`,
    Number.isInteger(region) && ` In region ${region}.`,
  ];
}
