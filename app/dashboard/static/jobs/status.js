// What the list and a job's own page both say of a job.

import { post } from "../api.js";
import { el, fill } from "../dom.js";
import * as format from "../format.js";

export const isActive = (job) => job.state === "queued" || job.state === "running";

export const targetsOf = (job) => [job.resolved.target].flat();

export const nameOf = (job) =>
  job.spec.name?.trim() || job.resolved.name?.trim() || `Job ${job.id.slice(0, 8)}`;

export const badge = (job) => el("span", { class: `badge ${job.state}` }, format.capitalized(job.state));

export const elapsed = (job) => (job.started_at ? format.duration(job.started_at, job.finished_at) : "");

/** A bar with a button to cancel. `update(job)` changes it in place, so the button keeps the focus. */
export function progressOf(job) {
  const bar = el("progress", { max: 1, "aria-label": `Progress of ${nameOf(job)}` });
  const words = el("span", { class: "hint" });
  const error = el("p", { class: "error", role: "alert" });
  const onclick = () => post(`jobs/${job.id}/cancel`).catch((problem) => fill(error, problem.message));
  const cancel = el(
    "button",
    { type: "button", class: "writes", "aria-label": `Cancel ${nameOf(job)}`, onclick },
    "Cancel",
  );

  function update({ progress: { fraction, phase, gap } }) {
    bar.value = fraction;
    fill(
      words,
      `${format.capitalized(phase)} · ${Math.floor(100 * fraction)}%`,
      gap !== null && ` · gap ${format.short(gap)}`,
    );
  }
  update(job);
  return Object.assign(el("div", { class: "progress" }, el("div", {}, bar, words), cancel, error), {
    update,
  });
}
