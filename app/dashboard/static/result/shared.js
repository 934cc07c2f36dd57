// The effects that all nodes share: a curve or bars for one column, and a grid for two.

import { button, card, el, swatch } from "../dom.js";
import * as format from "../format.js";
import { CATEGORIES, DIVERGING, axis, chart, colorscale, plain } from "./charts.js";
import { linearScaleOf, outputsOf } from "./terms.js";

const SHOWN_AT_FIRST = 6;
const MAX_CATEGORIES = 20;
const MAX_TICKS = 4;
const MAX_TICK_LENGTH = 14;

export function sharedCard(result, signal) {
  const { job, effects } = result;
  const isKeyed = !Array.isArray(effects[0].values);
  const keys = isKeyed ? outputsOf(result).slice(0, CATEGORIES.length) : [null];
  const valuesOf = (effect, key) => (isKeyed ? effect.values[key] : effect.values);
  const panelsOf = (effect) =>
    effect.columns.length === 1
      ? [
          curvePanel(
            effect,
            keys.map((key) => valuesOf(effect, key)),
          ),
        ]
      : keys.map((key) => gridPanel(effect, valuesOf(effect, key), key));
  const waiting = effects.flatMap(panelsOf).sort((a, b) => a.isGrid - b.isGrid || b.spread - a.spread);

  const grid = el("div", { class: "multiples" });
  const more = button("Show more", draw);
  const entries = isKeyed && keys.map((key, at) => el("span", {}, swatch(CATEGORIES[at]), key));
  const note = `What each column adds to ${linearScaleOf(job)} at every node, the strongest first.`;

  async function draw() {
    const panels = waiting.splice(0, SHOWN_AT_FIRST);
    const plots = panels.map(({ title }) => chart(`Shared effect of ${title}`, "effect", signal));
    grid.append(...panels.map(({ title }, at) => el("figure", {}, el("figcaption", {}, title), plots[at])));
    more.hidden = !waiting.length;
    for (const [at, { traces, layout }] of panels.entries()) await plots[at].draw(traces, layout);
  }

  const element = card(
    "Shared effects",
    { note },
    grid,
    entries && el("div", { class: "legend" }, entries),
    more,
  );
  return Object.assign(element, { draw });
}

function curvePanel({ columns, types, knots }, curves) {
  const along = scaleOf(types[0], knots[0]);
  const traces = curves.map((values, at) => ({
    x: along.places,
    y: along.cut(values),
    text: along.labels.map((label, knot) => `${plain(label)}: ${format.short(values[knot])}`),
    hoverinfo: "text",
    ...(along.isDiscrete
      ? { type: "bar", textposition: "none", marker: { color: CATEGORIES[at] } }
      : { mode: "lines", line: { color: CATEGORIES[at], width: 2 } }),
  }));
  const layout = {
    xaxis: along.axis,
    yaxis: axis({ nticks: 5, zeroline: true, zerolinecolor: "#c3cbd3" }),
    hovermode: "x",
  };
  return { title: columns[0], traces, layout, isGrid: false, spread: spreadOf(curves.flatMap(along.cut)) };
}

function gridPanel({ columns, types, knots }, values, key) {
  const [up, across] = types.map((type, at) => scaleOf(type, knots[at], { isEven: true }));
  const z = up.cut(values).map(across.cut);
  const text = z.map((row, i) =>
    row.map((value, j) => plain(`${up.labels[i]}, ${across.labels[j]}: ${format.short(value)}`)),
  );
  const colors = {
    colorscale: colorscale(DIVERGING),
    zmid: 0,
    colorbar: { thickness: 6, outlinewidth: 0, nticks: 4, xpad: 2 },
  };
  const traces = [{ type: "heatmap", x: across.places, y: up.places, z, text, hoverinfo: "text", ...colors }];
  const title = `${columns[0]} (up) with ${columns[1]}${key === null ? "" : `, for ${key}`}`;
  return {
    title,
    traces,
    layout: { xaxis: across.axis, yaxis: up.axis },
    isGrid: true,
    spread: spreadOf(z.flat()),
  };
}

/** An axis over the knots, but for the last, which stands for empty cells. `isEven` spaces them evenly. */
function scaleOf(type, knots, { isEven } = {}) {
  const isDiscrete = type === "category" || type === "boolean";
  const cut = (list) => list.slice(0, Math.min(knots.length - 1, isDiscrete ? MAX_CATEGORIES : Infinity));
  const labels = cut(knots).map((knot) => (typeof knot === "number" ? format.cell(knot) : String(knot)));
  if (!isDiscrete && !isEven) {
    const scale = axis({ type: type === "date" ? "date" : "linear", nticks: 5, showgrid: false });
    if (type === "number" && isSkewed(cut(knots))) Object.assign(scale, { type: "log", dtick: 1 });
    return { isDiscrete, cut, labels, places: cut(knots), axis: scale };
  }
  const places = labels.map((_, at) => at);
  const ticktext = labels.map((label) =>
    plain(label.length > MAX_TICK_LENGTH ? `${label.slice(0, MAX_TICK_LENGTH)}…` : label),
  );
  const isTicked = (_, at) => isDiscrete || at % Math.ceil(places.length / MAX_TICKS) === 0;
  const ticks = { tickvals: places.filter(isTicked), ticktext: ticktext.filter(isTicked), ticks: "" };
  return { isDiscrete, cut, labels, places, axis: axis({ ...ticks, showgrid: false }) };
}

/** On a linear axis, most of these knots would crowd at its start. */
const isSkewed = (knots) => knots[0] > 0 && knots.at(-1) > 20 * knots[knots.length >> 1];

const spreadOf = (values) => Math.max(...values) - Math.min(...values);
