// The columns by how much they move a prediction.

import { get } from "../api.js";
import { bars, card, el, fill, refresher } from "../dom.js";
import { changeOf } from "./terms.js";

const MAX_SHOWN = 15;

export function importanceCard({ job, path }, step, signal) {
  const body = el("div", {}, el("p", { class: "hint" }, "Working it out…"));
  const note = `How far each moves a prediction${path.length > 1 ? `, at step ${step}` : ""}.`;
  const element = card("What matters", { note }, body);

  const refresh = refresher(element, signal, async (wanted) => {
    const { items } = await get(`jobs/${job.id}/importance`, { step, limit: MAX_SHOWN }, wanted);
    const entry = ({ column, importance }) => ({
      name: column,
      size: importance,
      figure: changeOf(job, importance).replace("+", "±"),
      kind: "rise",
    });
    fill(body, bars(items.filter(({ importance }) => importance !== null).map(entry)));
  });
  return Object.assign(element, { refresh });
}
