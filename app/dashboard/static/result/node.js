// The node that is chosen: found by its id, or by a click on the picture.

import { get } from "../api.js";
import { button, card, el, fill } from "../dom.js";
import { field, input, select } from "../forms.js";
import * as format from "../format.js";
import { answerOf } from "./answer.js";

const MAX_SUGGESTIONS = 20;

/** `choose(node)` shows one, and `onpick(node)` takes it to the form for a new row. */
export function nodeCard({ job, layout }, choose, onpick) {
  const suggestions = el("datalist", { id: "node-ids" });
  const search = input({
    type: "search",
    list: suggestions.id,
    placeholder: "Its id, then Enter",
    oninput: suggest,
  });
  const onsubmit = (event) => (event.preventDefault(), choose(search.value.trim() || undefined));
  const body = el("div", { class: "stack", "aria-live": "polite" });
  const element = card(
    "Node",
    {},
    el("form", { onsubmit, role: "search" }, field("Find a node", search), suggestions),
    body,
  );

  function matches(text) {
    const wanted = text.trim().toLowerCase();
    const found = layout.nodes.values().filter((id) => id.toLowerCase().includes(wanted));
    return found.take(MAX_SUGGESTIONS).toArray();
  }

  function suggest() {
    fill(
      suggestions,
      matches(search.value).map((value) => el("option", { value })),
    );
  }

  async function load({ node, step }, signal) {
    if (!node) return () => ((search.value = ""), fill(body));
    try {
      const found = await get(`jobs/${job.id}/explanation`, { node, step }, signal);
      return () => ((search.value = node), fill(body, describe(job, found, onpick)));
    } catch (problem) {
      if (problem.status !== 404) throw problem;
      const near = matches(node).map((id) => button(id, () => choose(id), { class: "link" }));
      return () => fill(body, el("p", { class: "note warn" }, `No node has the id “${node}”.`, near));
    }
  }

  return Object.assign(element, { follows: ["node", "step"], load });
}

const hasUnkept = ({ resolved: { smoothed, features, shared } }) =>
  smoothed?.some((name) => !features.includes(name) && !shared?.includes(name));

function describe(job, { node, n_rows: total, rows }, onpick) {
  const answer = el("div", { class: "answer" });
  const row = select(rows.map(({ row: number }, at) => [at, `Row ${number}`]));
  const unscored = el("p", {}, "It has no row in the table, and a prediction needs the row's columns.");
  const isUnscored = !rows.length && node.prediction === null && node.support !== "unreachable";
  const showRow = () =>
    fill(answer, isUnscored ? unscored : answerOf(job, rows[row.value] ?? { ...node, target: null }));
  const where = [
    format.capitalized(node.support),
    node.cluster !== null && `cluster ${node.cluster}`,
    Number.isInteger(node.region) && `region ${node.region}`,
    total > rows.length && `the first ${rows.length} of ${format.count(total, "row")}`,
  ];
  row.addEventListener("change", showRow);
  showRow();
  return [
    el("p", {}, el("strong", {}, `Node ${node.node}`), ` · ${where.filter(Boolean).join(" · ")}`),
    rows.length > 1 && field("Its rows, counted from 0", row),
    answer,
    hasUnkept(job) &&
      el("p", { class: "hint" }, "Here location includes the columns that are only smoothed."),
    button("Score a new row here", () => onpick(node.node), { class: "link" }),
  ];
}
