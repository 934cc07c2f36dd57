// The table of clusters, largest first, each with its whole effects at typical values.

import { get } from "../api.js";
import { button, card, el, fill, refresher, swatch, table } from "../dom.js";
import * as format from "../format.js";
import { colorOf } from "./scales.js";
import { changeOf, levelOf, linearScaleOf, outputsOf, unitOf } from "./terms.js";

const PAGE_SIZE = 10;
const MAX_COLUMNS = 30;

export function clustersCard(result, signal) {
  const { job, path } = result;
  const body = el("div");
  const place = el("span", { class: "hint" });
  const previous = button("Larger", () => turn(cursors.slice(0, -1)));
  const following = button("Smaller", () => turn([...cursors, next]));
  const note = [
    "Connected nodes that share one model. ",
    result.columns.some((each) => !each.is_place) &&
      "A typical row has each column's median or commonest value, and effects include what all nodes share. ",
    job.result.classes && `Figures are ${linearScaleOf(job)}.`,
  ];
  const element = card("Clusters", { note }, body, el("div", { class: "pager" }, place, previous, following));
  let step, cursors, next;

  async function load(choices, wanted, trail = []) {
    const query = { step: choices.step, limit: PAGE_SIZE, cursor: trail.at(-1) };
    const page = await get(`jobs/${job.id}/effects`, query, wanted);
    return () => {
      [step, cursors, next] = [choices.step, trail, page.next];
      const first = page.items[0]?.cluster ?? 0;
      previous.disabled = first === 0;
      following.disabled = !next;
      previous.hidden = following.hidden = previous.disabled && following.disabled;
      fill(body, table("Clusters", columnsOf(result, page.items), page.items));
      const [from, to, total] = [first + 1, first + page.items.length, path[step].n_clusters].map((n) =>
        format.number(n),
      );
      fill(place, `${from} to ${to} of ${total}`);
    };
  }

  const turn = refresher(element, signal, async (wanted, trail) => {
    const asked = step;
    const show = await load({ step }, wanted, trail);
    if (asked === step) show();
  });
  return Object.assign(element, { follows: ["step"], load });
}

function columnsOf(result, clusters) {
  const { job, columns } = result;
  function ofOutput(output) {
    const own = (value) => (output === null ? value : value?.[output]);
    const titled = (title) => (output === null ? title : `${output}: ${title}`);
    const names = Object.keys(own(clusters[0]?.effects) ?? {});
    const effect = (name) => {
      const { title, units } = unitOf(name, columns);
      return [titled(title), (item) => changeOf(job, units * own(item.effects)[name]), "number"];
    };
    const level = [
      titled(names.length ? "Typical row" : "Value"),
      (item) => levelOf(job, own(item.level)),
      "number",
    ];
    return [level, ...names.map(effect)];
  }
  return [
    ["Cluster", (item) => [swatch(colorOf(item.cluster)), item.cluster]],
    ["Nodes", (item) => format.number(item.size), "number"],
    ["Labeled", (item) => format.number(item.n_labeled), "number"],
    ...(outputsOf(result) ?? [null]).flatMap(ofOutput).slice(0, MAX_COLUMNS),
  ];
}
