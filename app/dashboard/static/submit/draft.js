// What has been filled in for a new job. It outlasts a reload, Back, and a look at another page.

import { currentChoices } from "../address.js";
import { get } from "../api.js";
import { uploadsOf } from "../uploads/describe.js";
import { valuesOf } from "./spec.js";

const UNSENT = "netlasso.draft";

/**
 * `datasets` and `graphs` each have the chosen upload's `id`, whether it `isOwn`, and the reading `options`.
 * A table may have `more` with it. `edits` overrule the guesses, `target` is the one that was shown, and
 * `attempt` is the latest submission.
 */
const blank = () => ({ datasets: {}, graphs: {}, edits: {}, attempt: {} });

export async function openDraft(signal) {
  const { from } = currentChoices();
  if (history.state?.draft) return history.state.draft;
  if (!from) return JSON.parse(sessionStorage.getItem(UNSENT)) ?? blank();
  const job = await get(`jobs/${encodeURIComponent(from)}`, {}, signal);
  const { datasets, graph } = await uploadsOf(job, signal);
  const [first, ...more] = datasets;
  const given = Object.entries(first?.report.options ?? {});
  const options = Object.fromEntries(given.map(([name, value]) => [name, [value].flat().join("\n")]));
  return {
    ...blank(),
    datasets: { id: first?.id, more: more.map(({ id }) => id), options },
    graphs: { id: graph?.id },
    edits: valuesOf(await wholeSpecOf(job, signal), job.resolved),
  };
}

/** A refit's own spec has only what it changed. If the earlier job is gone, what was tuned stands in. */
async function wholeSpecOf({ spec, resolved }, signal) {
  if (!spec.refit) return spec;
  try {
    return { ...(await wholeSpecOf(await get(`jobs/${spec.refit}`, {}, signal), signal)), ...spec };
  } catch (problem) {
    if (problem.status !== 404) throw problem;
    // These were found for one target, and would be wrong for another.
    return { ...resolved, label_range: null, blend: null };
  }
}

export function keepDraft(draft) {
  history.replaceState({ draft }, "");
  sessionStorage.setItem(UNSENT, JSON.stringify(draft));
}

/** Back still finds it, but the next new job starts blank. */
export function closeDraft(draft) {
  history.replaceState({ draft: { ...draft, attempt: {} } }, "");
  sessionStorage.removeItem(UNSENT);
}
