// The held-out score beside those of simpler models.

import { bars, card } from "../dom.js";
import * as format from "../format.js";
import { baselinesOf, metricOf } from "./terms.js";

export function baselinesCard(job) {
  const { score, n_held_out: heldOut } = job.result.validation;
  const entries = [{ name: "At the chosen λ", score, kind: "own" }, ...baselinesOf(job)];
  const note = `${metricOf(job)} on ${format.count(heldOut, "held-out label")}`;
  const sized = entries.map((entry) => ({ ...entry, size: entry.score, figure: format.short(entry.score) }));
  return card("Against the baselines", { note }, bars(sized));
}
