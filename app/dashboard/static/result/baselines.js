// The held-out score beside those of simpler models.

import { card, el } from "../dom.js";
import * as format from "../format.js";
import { baselinesOf, metricOf } from "./terms.js";

export function baselinesCard(job) {
  const { score, n_held_out: heldOut } = job.result.validation;
  const entries = [{ name: "At the chosen λ", score, isOwn: true }, ...baselinesOf(job)];
  const worst = Math.max(...entries.map((entry) => entry.score)) || 1;
  const row = ({ name, score, isOwn }) =>
    el(
      "tr",
      { class: isOwn && "own" },
      el("th", { scope: "row" }, name),
      el("td", { class: "bar" }, el("div", { style: `width: ${(100 * score) / worst}%` })),
      el("td", { class: "number" }, format.short(score)),
    );
  const note = `${metricOf(job)} on ${format.count(heldOut, "held-out label")}`;
  return card(
    "Against the baselines",
    { note },
    el("table", { class: "bars" }, el("tbody", {}, entries.map(row))),
  );
}
