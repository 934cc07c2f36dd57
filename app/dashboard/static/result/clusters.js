// The table of clusters, largest first.

import { get } from "../api.js";
import { card, el, fill, refresher, swatch, table } from "../dom.js";
import * as format from "../format.js";
import { colorOf } from "./colorings.js";
import { coefficientsOf, linearScaleOf } from "./terms.js";

const PAGE_SIZE = 10;
const MAX_COEFFICIENTS = 30;

export function clustersCard(job, signal) {
  const coefficients = coefficientsOf(job);
  const body = el("div");
  const place = el("span", { class: "hint" });
  const turn = (label, move) => el("button", { type: "button", onclick: () => (move(), refresh()) }, label);
  const previous = turn("Larger", () => cursors.pop());
  const following = turn("Smaller", () => cursors.push(next));
  const rest = coefficients.length > MAX_COEFFICIENTS ? " The download has all coefficients." : "";
  const note = `Connected nodes that share one model of ${linearScaleOf(job)}.${rest}`;
  const element = card("Clusters", { note }, body, el("div", { class: "pager" }, place, previous, following));
  let point, cursors, next;

  const refresh = refresher(element, signal, async (wanted) => {
    const page = await get(
      `jobs/${job.id}/clusters`,
      { step: point.step, limit: PAGE_SIZE, cursor: cursors.at(-1) },
      wanted,
    );
    const first = page.items[0]?.cluster ?? 0;
    next = page.next;
    previous.disabled = first === 0;
    following.disabled = !next;
    previous.hidden = following.hidden = previous.disabled && following.disabled;
    fill(body, table("Clusters", columnsOf(coefficients, page.items), page.items));
    fill(
      place,
      `${format.number(first + 1)} to ${format.number(first + page.items.length)} of ${format.number(point.n_clusters)}`,
    );
  });

  function show(chosen) {
    [point, cursors] = [chosen, []];
    refresh();
  }
  return Object.assign(element, { show });
}

function columnsOf(coefficients, clusters) {
  function columnOf({ label, keys }) {
    const valueOf = (item) => keys.reduce((value, key) => value[key], item.coefficients);
    const formatted = format.alike(clusters.map(valueOf));
    return [label, (item) => formatted(valueOf(item)), "number"];
  }
  return [
    ["Cluster", (item) => [swatch(colorOf(item.cluster)), item.cluster]],
    ["Nodes", (item) => format.number(item.size), "number"],
    ["Labeled", (item) => format.number(item.n_labeled), "number"],
    ...coefficients.slice(0, MAX_COEFFICIENTS).map(columnOf),
  ];
}
