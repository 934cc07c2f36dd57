// The path's scores and counts of clusters, and the slider that moves along it.

import { button, card, el, fill, refresher } from "../dom.js";
import { input } from "../forms.js";
import * as format from "../format.js";
import { ACCENT, HIGHLIGHT, axis, chart } from "./charts.js";

const MAX_TICKS = 5;

export function pathCard(job, path, onchange, signal) {
  const series = [
    { key: "score", title: "Held-out error", color: ACCENT },
    { key: "n_clusters", title: "Clusters", color: "#7d8894", isCount: true },
  ].filter(({ key }) => path.some((point) => point[key] !== null));
  if (!series.length) series.push({ key: "objective", title: "Objective", color: ACCENT });

  const plot = chart(`${series.map(({ title }) => title).join(" and ")} by lambda`, "path", signal);
  const slider = input({ type: "range", min: 0, max: path.length - 1, "aria-label": "Lambda" });
  const shown = el("output");
  const back = button("Back to best", () => onchange(job.result.step));
  const note = "A larger λ fuses more nodes.";
  const element = card("Path", { note, tools: back }, plot, el("div", { class: "slider" }, slider, shown));

  const draw = refresher(element, signal, async (wanted, point) => {
    await plot.draw(
      series.map((each, at) => traceOf(each, at, path, point)),
      layoutOf(series, path, point),
    );
    wanted.throwIfAborted();
    plot.removeAllListeners("plotly_click");
    plot.on("plotly_click", ({ points }) => onchange(points[0].x));
  });

  function mark(point) {
    slider.value = point.step;
    slider.ariaValueText = format.short(point.lambda);
    back.hidden = !job.result.validation || point.step === job.result.step;
    fill(shown, `λ ${format.short(point.lambda)}`);
    draw(point);
  }

  slider.addEventListener("input", () => mark(path[slider.value]));
  slider.addEventListener("change", () => onchange(Number(slider.value)));
  const revert = ({ step }) => mark(path[step]);
  return Object.assign(element, { follows: ["step"], load: (choices) => () => revert(choices), revert });
}

// Steps are evenly spaced, since a path may hold 0 and a list may have any order.
const traceOf = ({ key, title, color }, at, path, current) => ({
  x: path.map((point) => point.step),
  y: path.map((point) => point[key]),
  text: path.map((point) => `${title} ${format.short(point[key])} at λ ${format.short(point.lambda)}`),
  yaxis: at ? "y2" : "y",
  mode: "lines+markers",
  hoverinfo: "text",
  line: { color, width: 2 },
  marker: {
    color: path.map((point) => (point === current ? HIGHLIGHT : color)),
    size: path.map((point) => (point === current ? 10 : 4)),
    line: { width: 0 },
    opacity: 1,
  },
});

function layoutOf(series, path, { step }) {
  const ticks = path.filter((point) => point.step % Math.ceil(path.length / MAX_TICKS) === 0);
  const domains =
    series.length > 1
      ? [
          [0.56, 0.94],
          [0, 0.42],
        ]
      : [[0, 0.94]];
  const [yaxis, yaxis2] = series.map(({ key, isCount }, at) => {
    const values = path.map((point) => point[key]);
    const isWide = isCount && Math.max(...values) > 30 * Math.min(...values);
    return axis({ domain: domains[at], ...(isWide ? { type: "log", dtick: 1 } : { nticks: 4 }) });
  });
  const xaxis = axis({
    anchor: yaxis2 ? "y2" : "y",
    showgrid: false,
    tickangle: 0,
    tickvals: ticks.map((point) => point.step),
    ticktext: ticks.map((point) => format.tick(Number(point.lambda.toPrecision(2)))),
  });
  const line = { color: HIGHLIGHT, width: 1, dash: "dot" };
  const shapes = [{ type: "line", x0: step, x1: step, yref: "paper", y0: 0, y1: 1, line }];
  const above = {
    xref: "paper",
    x: 0,
    xanchor: "left",
    yref: "paper",
    yanchor: "bottom",
    showarrow: false,
  };
  const annotations = series.map(({ title, color }, at) => ({
    ...above,
    y: domains[at][1],
    text: title,
    font: { color, size: 12 },
  }));
  return { xaxis, yaxis, ...(yaxis2 && { yaxis2 }), shapes, annotations, hovermode: "x" };
}
