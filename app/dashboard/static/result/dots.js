// Dots on a canvas, over a chart that gives the axes and the zoom.
// Plotly's own are too slow as SVG, and as WebGL they need `eval`, which the page's policy forbids.

import { el } from "../dom.js";
import { chart } from "./charts.js";

const EDGE_COLOR = "#d9dfe5";
// In pixels. Smaller dots are squares, which look the same and are much quicker.
const LEAST_ROUND_RADIUS = 1.8;
const REACH = 10;

/** An element with `draw` and `nearest`. */
export function dotsChart(label, signal) {
  const plot = chart(label, "axes", signal);
  const canvas = el("canvas");
  let scene, onScreen;

  /** `order` lists the nodes to show from the bottom up, and `colorOf` takes one of them. */
  async function draw({ x, y, edges }, frame, order, colorOf) {
    if (!scene) {
      const corners = {
        x: extent(x),
        y: extent(y),
        mode: "markers",
        marker: { size: 16, opacity: 0 },
        hoverinfo: "skip",
      };
      await plot.draw([corners], frame);
      signal.throwIfAborted();
      plot.removeAllListeners("plotly_afterplot");
      plot.on("plotly_afterplot", paint);
    }
    scene = { x, y, edges: edges ?? [], order, colorOf };
    paint();
  }

  function paint() {
    const [box, outer] = [plot.querySelector(".nsewdrag"), plot].map((part) => part.getBoundingClientRect());
    const { width, height } = box;
    canvas.style.cssText = `left: ${box.x - outer.x}px; top: ${box.y - outer.y}px; width: ${width}px; height: ${height}px`;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const [[west, east], [south, north]] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
    const left = scene.x.map((x) => (width * (x - west)) / (east - west));
    const top = scene.y.map((y) => (height * (north - y)) / (north - south));
    const visible = scene.order.filter(
      (at) => left[at] >= 0 && left[at] <= width && top[at] >= 0 && top[at] <= height,
    );
    onScreen = { left, top, visible };

    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = EDGE_COLOR;
    pen.lineWidth = 0.7;
    for (const ends of scene.edges) {
      pen.beginPath();
      for (const at of ends) pen.lineTo(left[at], top[at]);
      pen.stroke();
    }
    const radius = Math.min(7, Math.max(0.9, Math.min(width, height) / 12 / Math.cbrt(visible.length)));
    for (const at of visible) {
      pen.fillStyle = scene.colorOf(at);
      if (radius < LEAST_ROUND_RADIUS) {
        pen.fillRect(left[at] - radius, top[at] - radius, 2 * radius, 2 * radius);
      } else {
        pen.beginPath();
        pen.arc(left[at], top[at], radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  /** The node under the pointer, if there is one. */
  function nearest({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const [x, y] = [clientX - box.x, clientY - box.y];
    let [found, least] = [undefined, REACH ** 2];
    for (const at of onScreen?.visible ?? []) {
      const square = (onScreen.left[at] - x) ** 2 + (onScreen.top[at] - y) ** 2;
      if (square <= least) [found, least] = [at, square];
    }
    return found;
  }

  return Object.assign(el("div", { class: "dots" }, plot, canvas), { draw, nearest });
}

function extent(values) {
  const known = values.filter((value) => value !== null);
  return [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
}
