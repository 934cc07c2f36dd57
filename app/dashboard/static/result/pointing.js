// Picks a node on a canvas by mouse, finger or arrow keys, and names the one under the mouse.

import { el, fill } from "../dom.js";

// In pixels.
const REACH = { mouse: 10, pen: 14, touch: 24 };
const MOST_TAP_TRAVEL = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `current()` gives the nodes' places on the canvas, which are `visible`, and which is `marked`. */
export function addPointing(element, current, onpick) {
  const tip = el("div", { class: "tip", hidden: true });
  element.append(tip);

  function nodeAt({ clientX, clientY, pointerType }) {
    const { canvas, left, top, visible, shapeAt } = current();
    if (!canvas) return undefined;
    const box = canvas.getBoundingClientRect();
    const [x, y] = [clientX - box.x, clientY - box.y];
    return (
      shapeAt(x, y) ??
      least(visible, (at) => Math.hypot(left[at] - x, top[at] - y), REACH[pointerType] ?? REACH.mouse)
    );
  }

  element.addEventListener("pointerleave", () => (tip.hidden = true));
  element.addEventListener("pointermove", (event) => {
    const at = event.pointerType === "touch" ? undefined : nodeAt(event);
    tip.hidden = at === undefined;
    if (tip.hidden) return;
    fill(tip, current().describe(at));
    Object.assign(tip.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  });

  // Not `click`: Plotly swallows that of a finger, and rounds the place of a mouse's.
  element.addEventListener("pointerdown", (down) => {
    const at = down.button === 0 && down.isPrimary ? nodeAt(down) : undefined;
    const pressed = new AbortController();
    function onrelease({ type, clientX, clientY }) {
      pressed.abort();
      const isTap =
        type === "pointerup" && Math.hypot(clientX - down.clientX, clientY - down.clientY) < MOST_TAP_TRAVEL;
      if (isTap && at !== undefined) onpick(at);
      if (isTap) element.focus({ preventScroll: true });
    }
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, onrelease, { signal: pressed.signal });
  });

  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape") onpick(undefined);
    if (!ARROWS[event.key] || !current().canvas) return;
    event.preventDefault();
    const at = neighborOf(current(), ARROWS[event.key]);
    if (at !== undefined) onpick(at);
  });
}

/** The nearest node in that direction, by preference straight ahead. With none marked, the one in the middle. */
function neighborOf({ canvas, left, top, visible, marked }, [right, down]) {
  if (!visible.includes(marked)) {
    return least(visible, (at) =>
      Math.hypot(left[at] - canvas.clientWidth / 2, top[at] - canvas.clientHeight / 2),
    );
  }
  return least(visible, (at) => {
    const [x, y] = [left[at] - left[marked], top[at] - top[marked]];
    const ahead = x * right + y * down;
    return ahead > 0 ? ahead + 2 * Math.abs(x * down - y * right) : NaN;
  });
}

/** Of equals, the last, which is drawn on top. */
function least(nodes, distanceOf, limit = Infinity) {
  let found;
  for (const at of nodes) {
    const distance = distanceOf(at);
    if (distance <= limit) [found, limit] = [at, distance];
  }
  return found;
}
