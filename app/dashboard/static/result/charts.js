// Plotly, in the dashboard's style.

import { el } from "../dom.js";

// Each shows on a light page and on a dark one.
export const ACCENT = "#2a86a6";
export const HIGHLIGHT = "#d9822b";
export const FAINT = "#8895a266";
export const CATEGORIES = [
  "#2a7fa0",
  "#e39a2d",
  "#5aa469",
  "#c8553d",
  "#7d62ad",
  "#62c2c9",
  "#d878a8",
  "#8a6a4f",
  "#b3b43c",
  "#5b6fa3",
];
export const RISING = ["#f2cf6b", "#93c98b", "#3aa5a0", "#2f74b5", "#5a3fa8"];
export const DIVERGING = ["#b8501f", "#e5a662", "#d4d2cc", "#6bb0c4", "#2a6aa6"];

const CONFIG = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "autosize" };
const CLEAR = { paper_bgcolor: "#0000", plot_bgcolor: "#0000" };
let loading;

/** Plotly reads tags and entities in every label. Pass users' text through this. */
export const plain = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const colorscale = (colors) => colors.map((color, at) => [at / (colors.length - 1), color]);

export const axis = (options) => ({
  gridcolor: "#8895a226",
  zeroline: false,
  automargin: true,
  fixedrange: true,
  ticklabelstandoff: 4,
  exponentformat: "SI",
  ...options,
});

export const freeAxis = (options) => axis({ fixedrange: false, nticks: 7, ...options });

export const axisTitle = (text) => ({ text: plain(text), standoff: 8, font: { size: 12 } });

/** It is large, so only the pages with charts load it. */
export function loadPlotly() {
  loading ??= new Promise((onload, reject) => {
    function onerror() {
      loading = undefined;
      reject(new Error("The charts' library did not load."));
    }
    document.head.append(el("script", { src: "static/plotly.min.js", onload, onerror }));
  });
  return loading;
}

/** An element with `draw(traces, layout)`. It must be in the page by then, and has `on` afterwards. */
export function chart(label, kind, signal) {
  const element = el("div", { class: `chart ${kind}`, role: "img", "aria-label": label });

  async function draw(traces, layout) {
    await loadPlotly();
    if (signal.aborted) return;
    const font = { family: getComputedStyle(element).fontFamily, size: 11, color: "#5b6774" };
    const hoverlabel = { bgcolor: "#fff", bordercolor: FAINT, font: { ...font, size: 12, color: "#1b2530" } };
    const margin = { l: 0, r: 8, t: 8, b: 0 };
    await Plotly.react(
      element,
      traces,
      { font, hoverlabel, margin, ...CLEAR, showlegend: false, dragmode: false, ...layout },
      CONFIG,
    );
  }

  // Else the window would keep it, to resize it.
  signal.addEventListener("abort", () => window.Plotly?.purge(element));
  return Object.assign(element, { draw });
}
