// How the model does on new labels, and a refit that takes them in.

import { remove, store, submitJob, upload } from "../api.js";
import { card, el, fill, table, tile, warningNotes } from "../dom.js";
import { field, form, select } from "../forms.js";
import * as format from "../format.js";
import { filePicker } from "../uploads/picker.js";
import { changeOf, errorOf, metricOf, ownStepOf } from "./terms.js";

const LEFT_OUT = {
  unlabeled: "without a label",
  trained_on: "that the model was fitted on",
  outside_label_range: "with a wild label",
  no_prediction: "that no label reaches",
};

export function evaluationCard({ job, path }, datasets, pageSignal) {
  const body = el("div", { class: "stack", "aria-live": "polite" });

  async function send(file, query, signal) {
    fill(body);
    const report = await upload(`jobs/${job.id}/evaluate`, file, query, signal);
    const refit = datasets.length > 0 && refitForm(job, datasets, { file, query, report }, pageSignal);
    fill(body, el("strong", {}, file.name), reportOf(job, report), refit);
  }

  const picker = filePicker({ collection: "datasets", noun: "new labels", body, send }, pageSignal);
  const note = [
    "Check the model on rows whose outcome you have learned since. The file is not stored. ",
    ownStepOf(job, path),
  ];
  return card("Evaluate", { note }, picker);
}

function refitForm(job, datasets, { file, query, report }, signal) {
  const { trained_on: repeated } = report.left_out;
  const isWhole = 2 * repeated > datasets.reduce((sum, dataset) => sum + dataset.n_rows, 0);
  const rows = select(
    [
      ["added", "The earlier rows and this file"],
      ["alone", "This file alone"],
    ],
    isWhole ? "alone" : "added",
  );
  const attempt = {};
  let stored;

  async function refit() {
    stored ??= await store("datasets", file, query, signal);
    const spec = {
      refit: job.id,
      dataset: [...(rows.value === "added" ? datasets : []), stored].map(({ id }) => id),
    };
    try {
      location.hash = `#/jobs/${(await submitJob(spec, attempt, signal)).id}`;
    } catch (problem) {
      if (!problem.isPassing) stored = await remove(`datasets/${stored.id}`);
      throw problem;
    }
  }

  const twice =
    repeated > 0 &&
    ` It repeats ${format.count(repeated, "earlier row")}, which would count twice beside them.`;
  const hint = ["A refit stores the file, and keeps the tuned settings.", twice];
  return el(
    "div",
    { class: "writes" },
    form("Refit with these rows", refit, field("Rows to fit", rows, { hint })),
  );
}

function reportOf(job, report) {
  const { metric, score, expected_score: expected, left_out: leftOut, drift } = report;
  const skipped = Object.entries(LEFT_OUT)
    .filter(([reason]) => leftOut[reason])
    .map(([reason, words]) => `${format.number(leftOut[reason])} ${words}`);
  const counts = `${format.count(report.n_rows, "row")} scored.${skipped.length ? ` Left out: ${skipped.join(", ")}.` : ""}`;
  const moved = drift.filter((each) => each.drifted).map(({ column }) => `'${column}'`);
  const figures = figuresOf(job, report);
  const notes = [
    expected === null ? metricOf(job, metric) : `The fit expected ${errorOf(job, expected, metric).figure}`,
    ...figures.slice(1).map(({ note }) => note),
  ];
  const breakdown = (title, key, items) =>
    items.length > 1 &&
    table(
      `By ${key}`,
      [
        [title, (item) => item[key] ?? "None"],
        ["Rows", (item) => format.number(item.n_rows), "number"],
        ...figures.map(({ title, of }) => [title, of, "number"]),
      ],
      items,
    );
  return [
    el("p", { class: "subtitle" }, counts),
    score !== null &&
      el(
        "dl",
        { class: "tiles" },
        figures.map(({ title, of }, at) => tile(title, of(report), notes[at])),
      ),
    warningNotes(moved.length ? [`These columns differ from the fitted rows: ${moved.join(", ")}.`] : []),
    breakdown(report.period_column ?? "Period", "period", report.by_period),
    breakdown("Region", "region", report.by_region),
    breakdown("Target", "target", report.by_target),
  ];
}

/** Those that apply, each with its `title`, a `note`, and its figure `of` the whole or of a part. */
function figuresOf(job, report) {
  const figure = (key, title, note, shown) =>
    report[key] !== null && { title, note, of: (item) => (item[key] === null ? "–" : shown(item[key])) };
  const error = (score) => errorOf(job, score, report.metric);
  const bias = (value) => (job.resolved.transform === "log" ? changeOf(job, value) : format.change(value));
  return [
    figure("score", error(report.score).title, "", (score) => error(score).figure),
    figure(
      "median_absolute_percentage_error",
      "Median miss",
      "Half were closer",
      (value) => `${value.toFixed(1)}%`,
    ),
    figure("accuracy", "Right", "Of the classes predicted", format.percent),
    figure("bias", "Bias", "Above 0, it predicts too much", bias),
    figure("coverage", "In the interval", "It aims at 90%", format.percent),
  ].filter(Boolean);
}
