// The nodes on a map or against time, colored by one value.

import { get } from "../api.js";
import { card, el, fill, swatch } from "../dom.js";
import { field, select } from "../forms.js";
import * as format from "../format.js";
import { FAINT } from "./charts.js";
import { coloringsOf } from "./colorings.js";
import { dotsChart } from "./dots.js";
import { mapView } from "./map.js";
import { timeView } from "./timeline.js";

export function nodesCard(result, choose, signal) {
  const { job, layout } = result;
  const colorings = coloringsOf(result);
  const isOnMap = !["time", "graph", "clusters"].includes(layout.kind);
  // A view has a `name`, the `words` for its places, perhaps a `filter`, and `load`, which gives a scene.
  const views = [
    (isOnMap || !layout.timeline || Array.isArray(job.resolved.graph)) && mapView(result),
    layout.timeline && timeView(result, colorings),
  ].filter(Boolean);
  const coloringOf = ({ color }) => colorings.find(({ label }) => label === color) ?? colorings[0];
  const viewOf = ({ view }) => views.find(({ name }) => name === view) ?? views[0];

  const controls = {
    color: select(colorings.map(({ label }) => label)),
    view: select(views.map(({ name }) => name)),
  };
  const filters = views
    .filter((view) => view.filter)
    .map((view) => {
      const { name, label, options } = view.filter;
      return Object.assign(field(label, (controls[name] = select(options))), { view });
    });
  for (const [name, control] of Object.entries(controls)) {
    control.addEventListener("change", () => choose({ [name]: control.value }));
  }

  const plot = dotsChart("The nodes", (at) => chooseNode(layout.nodes[at]), signal);
  const note = el("span", {}, "Placing the nodes…");
  const legend = el("div", { class: "legend" });
  const tools = el(
    "div",
    { class: "end" },
    views.length > 1 && field("View", controls.view),
    filters,
    field("Color by", controls.color),
  );
  const element = card("Nodes", { note, tools, kind: "nodes" }, plot, legend);
  let drawn;

  async function load(choices, wanted) {
    const picture = JSON.stringify({ ...choices, node: undefined });
    if (picture === drawn) return () => revert(choices);
    const [coloring, view] = [coloringOf(choices), viewOf(choices)];
    const asked = new Map();
    function valuesOf({ field, keys }) {
      const query = { field, key: keys, step: choices.step };
      const name = JSON.stringify(query);
      if (!asked.has(name)) asked.set(name, get(`jobs/${job.id}/layout/values`, query, wanted));
      return asked.get(name).then((answer) => answer.values);
    }
    const [values, scene] = await Promise.all([valuesOf(coloring), view.load(choices, coloring, valuesOf)]);
    return async () => {
      drawn = picture;
      revert(choices);
      const { order, colorOf, key } = painted(scene, values, coloring);
      const describe = (at) => [
        el("strong", {}, `Node ${layout.nodes[at]}`),
        `${coloring.label}: ${format.value(values[at])}`,
      ];
      fill(
        note,
        countOf(layout),
        ` ${view.words}. Click one, or use the arrow keys. Drag to zoom, double-click to reset.`,
      );
      fill(legend, key, scene.key);
      await plot.draw({ ...scene, order, colorOf, describe });
    };
  }

  /** It also turns to the series and the time in which that node is seen. */
  function chooseNode(node) {
    const at = layout.nodes.indexOf(node);
    const turns = at < 0 ? [] : filters.map(({ view: { filter } }) => [filter.name, filter.valueAt(at)]);
    choose({ node, ...Object.fromEntries(turns) });
  }

  function revert(choices) {
    plot.mark(layout.nodes.indexOf(choices.node));
    controls.color.value = coloringOf(choices).label;
    controls.view.value = viewOf(choices).name;
    for (const { view, control } of filters) control.value = view.filter.chosen(choices);
    for (const each of filters) each.hidden = each.view !== viewOf(choices);
  }

  return Object.assign(element, {
    follows: ["step", "node", ...Object.keys(controls)],
    load,
    revert,
    chooseNode,
  });
}

/** The nodes to draw from the bottom up, so that extremes lie on top, and their colors. */
function painted({ x, y, includes = () => true }, values, coloring) {
  const [known, unknown] = [[], []];
  values.forEach(
    (value, at) =>
      x[at] !== null && y[at] !== null && includes(at) && (value === null ? unknown : known).push(at),
  );
  const scale = coloring.scaleOf(known.map((at) => values[at]));
  const layers = [...Map.groupBy(known, (at) => scale.depthOf(values[at]))].sort(([a], [b]) => a - b);
  return {
    order: unknown.concat(...layers.map(([, nodes]) => nodes)),
    colorOf: (at) => (values[at] === null ? FAINT : scale.colorOf(values[at])),
    key: [
      scale.key,
      unknown.length > 0 && el("span", {}, swatch(FAINT), `None: ${format.count(unknown.length, "node")}`),
    ],
  };
}

function countOf({ nodes, n_nodes: total }) {
  const sample = nodes.length < total ? `A sample of ${format.number(nodes.length)} among ` : "";
  return `${sample}${format.count(total, "node")}`;
}
