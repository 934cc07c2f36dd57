// The form that scores a new node.

import { post } from "../api.js";
import { card, el, facts, fill } from "../dom.js";
import { field, form, input } from "../forms.js";
import * as format from "../format.js";
import { targetsOf } from "../jobs/status.js";
import { hasTargetList } from "./terms.js";

const MAX_PROBABILITIES = 5;
const PLACEHOLDERS = { date: "2024-10-31", boolean: "true or false" };

export function predictCard(job, dataset, signal) {
  const { graph, features, shared } = job.resolved;
  const isUploaded = graph === null || typeof graph === "string";
  const axes = isUploaded ? [] : (graph.columns ?? [graph.latitude ?? graph.x, graph.longitude ?? graph.y]);
  const inputs = new Map(
    [...axes, ...features, ...(shared ?? [])].map((name) => [name, inputFor(name, dataset)]),
  );
  const neighbors = el("textarea", { rows: 3, required: true });
  const answer = el("div", { class: "answer", role: "status" });
  let step;

  async function send() {
    fill(answer);
    const values = Object.fromEntries([...inputs].map(([name, { value }]) => [name, value.trim() || null]));
    const node = isUploaded ? { values, neighbors: neighborIds().map((id) => ({ node: id })) } : { values };
    const { predictions } = await post(`jobs/${job.id}/predict`, { nodes: [node] }, { step }, signal);
    fill(answer, describe(job, predictions[0]));
  }

  const neighborIds = () =>
    neighbors.value
      .split("\n")
      .map((id) => id.trim())
      .filter(Boolean);

  function pick({ node, x, y, kind }) {
    if (isUploaded) neighbors.value = [...new Set([...neighborIds(), node])].join("\n");
    const place = { coordinates: [y, x], columns: [x, y] }[kind];
    place?.forEach((value, at) => (inputs.get(axes[at]).value = value));
  }

  function show(point) {
    step = point.step;
    fill(answer);
  }

  const fields = [...inputs].map(([name, control]) =>
    field(name, control, { names: [name, `nodes[0].values.${name}`] }),
  );
  const element = form(
    "Predict",
    send,
    isUploaded &&
      field("Neighbors", neighbors, { names: ["nodes[0].neighbors"], hint: "Their ids, one to a line." }),
    fields.length > 0 && el("div", { class: "fields" }, fields),
  );
  const note = [
    isUploaded && "Click nodes in the picture to add them. ",
    axes.length === 2 && "Click a node in the picture to take its place. ",
    inputs.size > axes.length && "An empty feature counts as average.",
  ];
  return Object.assign(card("Score a new node", { note }, element, answer), { show, pick });
}

const WARNINGS = {
  outside_range: "A value lies outside the range of the labeled rows.",
  far_from_data: "This place is far from the data, so one model for all nodes scored it.",
  unseen_category: "No labeled row has this category, so it counts as empty.",
  moved_node: "The job has this id at another place. It was scored by the place given here.",
  no_neighbors: "No label reaches this node, so one model for all nodes scored it.",
};

function inputFor(name, dataset) {
  const { type, min, max } = dataset?.columns.find((column) => column.name === name) ?? {};
  return input({ placeholder: type === "number" ? format.range(min, max) : PLACEHOLDERS[type] });
}

function describe(job, { prediction, interval, probabilities, cluster, neighbors, warnings }) {
  if (prediction === null)
    return el("p", {}, "No prediction: the node has no place, or no neighbor with a model.");
  const figure = (target) => {
    const [value, ends] = [prediction, interval].map((each) => (hasTargetList(job) ? each?.[target] : each));
    return el(
      "div",
      {},
      el("p", { class: "hint" }, target),
      el("p", { class: "figure" }, format.value(value)),
      ends && el("p", {}, `90% interval: ${ends.map((end) => format.number(end)).join(" to ")}`),
    );
  };
  const likeliest = Object.entries(probabilities ?? {})
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_PROBABILITIES);
  return [
    targetsOf(job).map(figure),
    probabilities && facts(likeliest.map(([name, share]) => [name, format.percent(share)])),
    el(
      "p",
      { class: "hint" },
      `From ${format.count(neighbors.length, "neighbor")}`,
      cluster !== null && `, in cluster ${cluster}`,
    ),
    warnings.map((code) => el("p", { role: "note" }, WARNINGS[code] ?? code)),
  ];
}
