// Plotly, in the dashboard's style.

import { el } from "../dom.js";

export const ACCENT = "#1f6f8b";
export const HIGHLIGHT = "#d9822b";
export const FAINT = "#d3d9df";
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
  "#33456b",
];
export const RISING = ["#f2cf6b", "#93c98b", "#3aa5a0", "#27699c", "#2a2a6b"];
export const DIVERGING = ["#a8481c", "#e5a662", "#e4e2dc", "#6bb0c4", "#1d5687"];

const CONFIG = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "autosize" };
let loading;

/** Plotly reads tags and entities in every label. Pass users' text through this. */
export const plain = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const colorscale = (colors) => colors.map((color, at) => [at / (colors.length - 1), color]);

export const axis = (options) => ({
  gridcolor: "#edf0f3",
  zeroline: false,
  automargin: true,
  fixedrange: true,
  ticklabelstandoff: 4,
  exponentformat: "SI",
  ...options,
});

export const axisTitle = (text) => ({ text: plain(text), standoff: 8, font: { size: 12 } });

/** It is large, so only the pages with charts load it. */
export function loadPlotly() {
  loading ??= new Promise((onload, reject) => {
    function onerror() {
      loading = undefined;
      reject(new Error("The charts' library did not load. Reload the page."));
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
      { font, hoverlabel, margin, showlegend: false, dragmode: false, ...layout },
      CONFIG,
    );
  }

  // Else the window would keep it, to resize it.
  signal.addEventListener("abort", () => window.Plotly?.purge(element));
  return Object.assign(element, { draw });
}
