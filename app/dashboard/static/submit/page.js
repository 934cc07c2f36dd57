// The page of a new job: a table, perhaps a graph, and then the columns to use.

import { submitJob } from "../api.js";
import { button, card, el, fill, heading } from "../dom.js";
import { closeDraft, keepDraft, openDraft } from "./draft.js";
import { jobForm } from "./form.js";
import { uploader } from "./uploader.js";

export async function submitPage(root, signal) {
  if (document.body.dataset.mayWrite !== "true") throw new Error("This key may only view and predict.");
  const draft = await openDraft(signal);
  const keep = () => signal.aborted || keepDraft(draft);
  const [table, edges] = ["datasets", "graphs"].map((collection) =>
    uploader(collection, draft[collection], { onchange: showForm, keep }, signal),
  );
  const model = el("div");

  async function submit(spec) {
    if (table.isReading() || edges.isReading()) throw new Error("A file is still being read. Wait for it.");
    const { id, more } = draft.datasets;
    const submitted = submitJob(
      more?.length ? { ...spec, dataset: [id, ...more] } : spec,
      draft.attempt,
      signal,
    );
    keep();
    const job = await submitted;
    closeDraft(draft);
    location.hash = `#/jobs/${job.id}`;
  }

  function showForm() {
    const [dataset, graph] = [table.chosen(), edges.chosen()];
    const actions = { submit, keep, countAsEmpty: table.countAsEmpty };
    const waiting = el("p", { class: "empty" }, "Add a table, and its columns appear here.");
    fill(model, dataset ? jobForm(dataset, graph, draft, actions) : waiting);
  }

  function reset() {
    Object.assign(draft, { edits: {}, target: undefined });
    keep();
    showForm();
  }

  await Promise.all([table.restore(), edges.restore()]);
  showForm();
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
  const tools = button("Reset to the guesses", reset, { class: "link" });
  fill(root, heading("New job"), el("div", { class: "halves" }, files, card("3. Model", { tools }, model)));
}
