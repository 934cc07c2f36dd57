// Dots or polygons on a canvas, over a chart that gives the axes and the zoom.
// Plotly's own are too slow as SVG, and as WebGL they need `eval`, which the page's policy forbids.

import { el } from "../dom.js";
import { FAINT, chart } from "./charts.js";
import { addPointing } from "./pointing.js";

// In pixels. Smaller dots are squares, which look the same and are much quicker.
const LEAST_ROUND_RADIUS = 1.8;

/** An element with `draw(scene)` and `mark(at)`. A node that is picked goes to `onpick(at)`. */
export function dotsChart(label, onpick, signal) {
  const plot = chart(label, "axes", signal);
  const canvas = el("canvas");
  const ring = el("div", { class: "ring", hidden: true });
  const element = el(
    "div",
    { class: "dots", tabindex: 0, role: "application", "aria-label": label },
    plot,
    canvas,
    ring,
  );
  let scene, onScreen, marked, framing;

  /**
   * A scene has the nodes' `x` and `y`, their `order` from the bottom up, `colorOf` and `describe`, and perhaps `shapeOf`.
   * `under` and `over` draw the rest, and `bounds` are rings that must be in view.
   * The axes and the zoom stay for as long as its `name` does.
   */
  async function draw(next) {
    const isNew = next.name !== scene?.name;
    scene = next;
    if (isNew) framing = frame(next);
    await framing;
    if (!signal.aborted) paint();
  }

  async function frame({ x, y, order, bounds = [], frame: axes }) {
    const corners = [x, y].map((values, side) =>
      extent(
        [
          order.map((at) => values[at]),
          ...bounds.map((ring) => ring.filter((_, at) => at % 2 === side)),
        ].flat(),
      ),
    );
    const trace = {
      x: corners[0],
      y: corners[1],
      mode: "markers",
      marker: { size: 16, opacity: 0 },
      hoverinfo: "skip",
    };
    plot.removeAllListeners?.("plotly_afterplot");
    await plot.draw([trace], { dragmode: "zoom", hovermode: false, ...structuredClone(axes) });
    plot.on?.("plotly_afterplot", paint);
  }

  function paint() {
    const [box, outer] = [plot.querySelector(".nsewdrag"), plot].map((part) => part.getBoundingClientRect());
    const { width, height } = box;
    canvas.style.cssText = `left: ${box.x - outer.x}px; top: ${box.y - outer.y}px; width: ${width}px; height: ${height}px`;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const [[west, east], [south, north]] = [plot.layout.xaxis, plot.layout.yaxis].map(({ range }) =>
      range.map(linear),
    );
    const across = (x) => (width * (x - west)) / (east - west);
    const down = (y) => (height * (north - y)) / (north - south);
    const [left, top] = [scene.x.map(across), scene.y.map(down)];
    const visible = scene.order.filter(
      (at) => left[at] >= 0 && left[at] <= width && top[at] >= 0 && top[at] <= height,
    );

    function pathOf(rings = []) {
      const path = new Path2D();
      for (const ring of rings) {
        path.moveTo(across(ring[0]), down(ring[1]));
        for (let at = 2; at < ring.length; at += 2) path.lineTo(across(ring[at]), down(ring[at + 1]));
      }
      return path;
    }

    const pen = canvas.getContext("2d");
    const view = { across, down, height, pathOf, ink: getComputedStyle(element).color };
    const paths = scene.shapeOf && scene.order.map((at) => [at, pathOf(scene.shapeOf(at))]);
    pen.scale(devicePixelRatio, devicePixelRatio);
    scene.under?.(pen, view);
    if (paths) fillShapes(pen, paths, scene.colorOf);
    else fillDots(pen, { left, top, visible }, radiusOf(box, visible.length, scene.maxRadius), scene.colorOf);
    scene.over?.(pen, view);
    // So that `isPointInPath` counts in the page's pixels.
    pen.resetTransform();
    const shapeAt = (x, y) => paths?.findLast(([, path]) => pen.isPointInPath(path, x, y, "evenodd"))?.[0];
    onScreen = { canvas, left, top, visible, shapeAt, describe: scene.describe };
    mark(marked);
  }

  function mark(at) {
    marked = at;
    ring.hidden = !onScreen?.visible.includes(at);
    if (ring.hidden) return;
    const [left, top] = [canvas.offsetLeft + onScreen.left[at], canvas.offsetTop + onScreen.top[at]];
    Object.assign(ring.style, { left: `${left}px`, top: `${top}px` });
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => onScreen && paint(), {
    signal,
  });
  addPointing(
    element,
    () => ({ ...onScreen, marked }),
    (at) => (mark(at), onpick(at)),
  );
  return Object.assign(element, { draw, mark });
}

const radiusOf = ({ width, height }, count, most = 7) =>
  Math.min(most, Math.max(0.9, Math.min(width, height) / 12 / Math.cbrt(count)));

function fillDots(pen, { left, top, visible }, radius, colorOf) {
  for (const at of visible) {
    pen.fillStyle = colorOf(at);
    if (radius < LEAST_ROUND_RADIUS) {
      pen.fillRect(left[at] - radius, top[at] - radius, 2 * radius, 2 * radius);
    } else {
      pen.beginPath();
      pen.arc(left[at], top[at], radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

function fillShapes(pen, paths, colorOf) {
  pen.lineWidth = 0.5;
  for (const [at, path] of paths) {
    pen.fillStyle = colorOf(at);
    // Borders would hide many small polygons.
    pen.strokeStyle = paths.length > 5000 ? pen.fillStyle : FAINT;
    pen.fill(path, "evenodd");
    pen.stroke(path);
  }
}

/** Plotly gives the ends of an axis of dates as text, in UTC. */
const linear = (end) =>
  typeof end === "string" ? Date.parse(end.includes(" ") ? `${end.replace(" ", "T")}Z` : end) : end;

const extent = (values) =>
  values.length ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] : [0, 1];
