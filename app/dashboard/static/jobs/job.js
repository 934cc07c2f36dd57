// One job's page: its progress while it runs, and then its result or why it has none.

import { get, remove } from "../api.js";
import { button, card, el, facts, fill, heading, problemNote } from "../dom.js";
import * as format from "../format.js";
import { resultView } from "../result/view.js";
import { titleOf, uploadsOf } from "../uploads/describe.js";
import { BUSY_PAUSE, poll } from "./poll.js";
import { badge, elapsed, isActive, nameOf, progressOf, targetsOf } from "./status.js";

export async function jobPage(root, signal, id) {
  const notice = el("div");
  const body = el("div", { class: "page" });
  const tools = el("div", { class: "end" });
  let job, progress, uploads, drawn;

  async function refresh() {
    job = await get(`jobs/${id}`, {}, signal);
    uploads ??= await uploadsOf(job, signal);
    if (job.state !== drawn) {
      drawn = job.state;
      progress = isActive(job) && progressOf(job);
      fill(
        body,
        progress && card("Progress", { note: "The result appears here when the job ends." }, progress),
      );
      fill(
        root,
        el("div", {}, heading(nameOf(job), badge(job), tools), subtitle(job, uploads)),
        notice,
        body,
        settings(job),
      );
    }
    if (progress) progress.update(job);
    return progress && BUSY_PAUSE;
  }

  async function onclick() {
    if (!confirm(`Delete ${nameOf(job)} and its results?`)) return;
    try {
      await remove(`jobs/${id}`);
      location.hash = "#/";
    } catch (problem) {
      fill(notice, problemNote(problem));
    }
  }

  root.append(notice);
  await poll(refresh, notice, signal);
  signal.throwIfAborted();
  fill(
    tools,
    uploads.datasets.length > 0 && el("a", { class: "button writes", href: `#/new?from=${id}` }, "Run again"),
    button("Delete", onclick, { class: "writes" }),
  );
  if (job.result) await resultView(job, uploads.datasets, body, tools, signal);
  else if (job.error) fill(body, problemNote(job.error));
  else fill(body, el("p", { class: "card empty" }, "This job was cancelled, so it has no results."));
}

function subtitle(job, { datasets, graph }) {
  const { transform, loss, penalty } = job.resolved;
  const parts = [
    `Predicts ${targetsOf(job).join(", ")}${transform === "log" ? " on a log scale" : ""}`,
    datasets.length ? `from ${fileNames(datasets)}${graph ? ` and ${titleOf(graph)}` : ""}` : "imported",
    `${loss} loss, ${penalty ?? "tuned"} penalty`,
    format.moment(job.created_at),
    job.result && `took ${elapsed(job)}`,
  ];
  return el("p", { class: "subtitle" }, parts.filter(Boolean).join(" · "));
}

const fileNames = ([first, ...others]) =>
  `${titleOf(first)}${others.length ? ` with ${format.count(others.length, "more table")}` : ""}`;

function settings(job) {
  const given = Object.entries({ id: job.id, ...job.resolved }).filter(([, value]) => value !== null);
  const pairs = given.map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return el("details", { class: "card" }, el("summary", {}, "All settings"), facts(pairs));
}
