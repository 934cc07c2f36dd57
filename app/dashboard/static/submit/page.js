// The page of a new job: a table, perhaps a graph, and then the columns to use.

import { post } from "../api.js";
import { card, el, fill, heading } from "../dom.js";
import { datasetReport, graphReport } from "./reports.js";
import { specForm } from "./spec.js";
import { uploader } from "./uploader.js";

export async function submitPage(root, signal) {
  const uploads = {};
  const model = el("div");

  async function submit(spec) {
    const job = await post("jobs", spec, {}, signal);
    location.hash = `#/jobs/${job.id}`;
  }

  function choose(change) {
    const { dataset, graph } = Object.assign(uploads, change);
    // Adding a graph keeps what has been chosen.
    const earlier = "graph" in change ? model.querySelector("form")?.controls : undefined;
    const waiting = el("p", { class: "empty" }, "Add a table, and its columns appear here.");
    fill(model, dataset ? specForm(dataset, graph, submit, earlier) : waiting);
  }

  const table = uploader("datasets", "table", datasetReport, (dataset) => choose({ dataset }), signal);
  const edges = uploader("graphs", "graph", graphReport, (graph) => choose({ graph }), signal);
  choose({});
  const files = el(
    "div",
    { class: "stack" },
    card("1. Table", { note: "Labels and features. Rows without a label get a prediction." }, table),
    card(
      "2. Graph, if you have one",
      { note: "An edge list. Without one, the table's columns give the graph." },
      edges,
    ),
  );
  fill(root, heading("New job"), el("div", { class: "halves" }, files, card("3. Model", {}, model)));
}
