// The page of all jobs, newest first.

import { get } from "../api.js";
import { button, el, fill, heading, table } from "../dom.js";
import * as format from "../format.js";
import { errorOf } from "../result/terms.js";
import { inPlainWords } from "../wording.js";
import { BUSY_PAUSE, IDLE_PAUSE, poll } from "./poll.js";
import { badge, elapsed, isActive, nameOf, progressOf, targetsOf } from "./status.js";

const PAGE_SIZE = 50;

export async function listPage(root, signal) {
  const notice = el("div");
  const body = el("section", { class: "card flush" }, el("p", { class: "empty" }, "Loading…"));
  const pager = el("div", { class: "pager" });
  fill(
    root,
    heading("Jobs", el("a", { class: "button primary end writes", href: "#/new" }, "New job")),
    notice,
    body,
    pager,
  );

  const cursors = [];
  let drawn, live;

  async function refresh() {
    const cursor = cursors.at(-1);
    const { items, next } = await get("jobs", { limit: PAGE_SIZE, cursor }, signal);
    if (cursor !== cursors.at(-1)) return BUSY_PAUSE;
    const states = items.map((job) => job.id + job.state).join();
    if (states !== drawn) draw(items, next);
    drawn = states;
    const active = items.filter(isActive);
    for (const job of active) live.get(job.id).update(job);
    return active.length ? BUSY_PAUSE : IDLE_PAUSE;
  }

  function draw(jobs, next) {
    live = new Map(jobs.filter(isActive).map((job) => [job.id, progressOf(job)]));
    const columns = [
      ["Job", (job) => el("a", { href: `#/jobs/${job.id}` }, nameOf(job)), "name"],
      ["Predicts", (job) => targetsOf(job).join(", "), "name optional"],
      ["State", badge],
      ["Outcome", (job) => live.get(job.id) ?? el("span", { class: "optional" }, outcome(job)), "outcome"],
      ["Took", (job) => !isActive(job) && elapsed(job), "number optional"],
      ["Submitted", (job) => format.moment(job.created_at), "number optional"],
    ];
    fill(body, jobs.length ? table("Jobs", columns, jobs) : noJobs());
    const turn = (label, move) => button(label, () => (move(), refresh()));
    fill(
      pager,
      cursors.length > 0 && turn("Newer", () => cursors.pop()),
      next && turn("Older", () => cursors.push(next)),
    );
  }

  await poll(refresh, notice, signal);
}

function outcome(job) {
  const { result, error } = job;
  if (!result) return error && inPlainWords(error.message);
  const { n_clusters: clusters, validation, warnings } = result;
  const parts = [
    result.regions && format.count(result.regions.count, "region"),
    clusters !== null && format.count(clusters, "cluster"),
    `λ ${format.short(result.lambda)}`,
    validation && errorOf(job, validation.score).phrase,
    warnings.length && format.count(warnings.length, "warning"),
  ];
  return parts.filter(Boolean).join(" · ");
}

const noJobs = () =>
  el(
    "div",
    { class: "empty" },
    el("h2", {}, "No jobs yet"),
    el(
      "p",
      {},
      "Bring a table with some labels, and get a prediction, a model and a cluster for every node.",
    ),
    el("a", { class: "button writes", href: "#/new" }, "Upload a table"),
  );
