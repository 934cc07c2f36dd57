// The nodes on their places, colored by one value.

import { get } from "../api.js";
import { card, el, fill, refresher, swatch } from "../dom.js";
import { field, select } from "../forms.js";
import * as format from "../format.js";
import { FAINT, axis, axisTitle, loadPlotly } from "./charts.js";
import { coloringsOf } from "./colorings.js";
import { dotsChart } from "./dots.js";

const PLACES = {
  coordinates: "on their coordinates",
  columns: "on the graph's columns",
  graph: "in a layout of the graph",
  clusters: "grouped by cluster",
};

/** A click on a node calls `onpick({node, x, y, kind})`. */
export function mapCard(job, onpick, signal) {
  const colorings = coloringsOf(job);
  const choice = select(colorings.map(({ label }, at) => [at, label]));
  const plot = dotsChart("The nodes, colored as chosen", signal);
  const note = el("span", {}, "Placing the nodes…");
  const legend = el("div", { class: "legend" });
  const tip = el("div", { class: "tip", hidden: true });
  const element = card("Nodes", { note, tools: field("Color by", choice), kind: "nodes" }, plot, legend, tip);
  let placing, step, shown;

  const refresh = refresher(element, signal, async (wanted) => {
    const coloring = colorings[choice.value];
    placing ??= get(`jobs/${job.id}/layout`, {}, signal).catch((problem) => {
      placing = undefined;
      throw problem;
    });
    const [layout, { values }] = await Promise.all([
      placing,
      get(`jobs/${job.id}/layout/values`, { field: coloring.field, key: coloring.keys, step }, wanted),
      loadPlotly(),
    ]);
    wanted.throwIfAborted();
    const [known, unknown] = [[], []];
    values.forEach((value, at) => layout.x[at] !== null && (value === null ? unknown : known).push(at));
    const { colorOfValue, key } = coloring.paint(known.map((at) => values[at]));
    const colorOf = (at) => (values[at] === null ? FAINT : colorOfValue(values[at]));
    await plot.draw(layout, frameOf(job, layout), unknown.concat(known), colorOf);
    shown = { ...layout, values, label: coloring.label };
    fill(note, describe(layout));
    fill(
      legend,
      key,
      unknown.length > 0 && el("span", {}, swatch(FAINT), `None: ${format.count(unknown.length, "node")}`),
    );
  });

  plot.addEventListener("pointerleave", () => (tip.hidden = true));
  plot.addEventListener("pointermove", (event) => {
    const at = plot.nearest(event);
    tip.hidden = at === undefined;
    if (tip.hidden) return;
    fill(
      tip,
      el("strong", {}, `Node ${shown.nodes[at]}`),
      `${shown.label}: ${format.value(shown.values[at])}`,
    );
    Object.assign(tip.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  });
  plot.addEventListener("click", (event) => {
    const at = plot.nearest(event);
    if (at !== undefined) onpick({ node: shown.nodes[at], x: shown.x[at], y: shown.y[at], kind: shown.kind });
  });

  function show(point) {
    step = point.step;
    refresh();
  }

  choice.addEventListener("change", () => refresh());
  return Object.assign(element, { show });
}

function describe({ nodes, n_nodes: total, kind }) {
  const sample = nodes.length < total ? `A sample of ${format.number(nodes.length)} among ` : "";
  return `${sample}${format.count(total, "node")} ${PLACES[kind]}. Drag to zoom, double-click to reset.`;
}

function frameOf(job, { kind, y }) {
  const frame = { dragmode: "zoom", hovermode: false };
  const free = (options) => axis({ fixedrange: false, nticks: 7, ...options });
  if (kind === "columns") {
    const [xaxis, yaxis] = job.resolved.graph.columns.map((name) => free({ title: axisTitle(name) }));
    return { ...frame, xaxis, yaxis };
  }
  if (kind !== "coordinates") {
    return { ...frame, xaxis: free({ visible: false }), yaxis: free({ visible: false, scaleanchor: "x" }) };
  }
  // A degree of longitude shrinks towards the poles.
  const latitudes = y.filter((latitude) => latitude !== null);
  const middle = latitudes.reduce((sum, latitude) => sum + latitude, 0) / latitudes.length;
  const scaleratio = 1 / Math.max(0.1, Math.cos((middle * Math.PI) / 180));
  return {
    ...frame,
    xaxis: free({ ticksuffix: "°" }),
    yaxis: free({ ticksuffix: "°", scaleanchor: "x", scaleratio }),
  };
}
