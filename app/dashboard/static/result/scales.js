// From values to colors. A scale has `colorOf(value)`, `depthOf(value)`, by which the highest is drawn on top,
// and the `key` for the legend.

import { el, swatch } from "../dom.js";
import * as format from "../format.js";
import { CATEGORIES, DIVERGING, RISING } from "./charts.js";

const SHADES = 64;
// A ramp is linear between this many quantiles, so that every color gets its share of the nodes.
const KNOTS = 9;
const PALER = CATEGORIES.map((color) => mix(color, "#ffffff", 0.5));

/** The largest clusters and classes have a color of their own. The rest take turns at paler ones. */
export const colorOf = (rank) => CATEGORIES[rank] ?? PALER[rank % PALER.length];

const keyOf = (names, others) => [
  names.slice(0, CATEGORIES.length).map((name, rank) => el("span", {}, swatch(colorOf(rank)), name)),
  names.length > CATEGORIES.length && el("span", {}, `Paler: ${others}`),
];

/** `names` come largest first. */
export function byClass(names) {
  const ranks = new Map(names.map((name, rank) => [name, rank]));
  return () => ({
    colorOf: (name) => colorOf(ranks.get(name)),
    depthOf: () => 0,
    key: keyOf(names, "smaller classes"),
  });
}

export const byGroup = (others) => (values) => {
  const last = values.reduce((a, b) => Math.max(a, b), -1);
  const names = Array.from({ length: Math.min(last, CATEGORIES.length) + 1 }, (_, group) => String(group));
  return { colorOf, depthOf: () => 0, key: keyOf(names, others) };
};

export const byNumber =
  ({ isSigned } = {}) =>
  (values) => {
    const sorted = Float64Array.from(values).sort();
    if (!(sorted[0] < sorted.at(-1))) {
      const key = values.length > 0 && el("span", {}, swatch(RISING[2]), format.number(sorted[0]));
      return { colorOf: () => RISING[2], depthOf: () => 0, key };
    }
    const isDiverging = isSigned && sorted[0] < 0 && sorted.at(-1) > 0;
    const [knots, stops] = isDiverging ? [mirrored(sorted), DIVERGING] : [quantiles(sorted, KNOTS), RISING];
    const shades = Array.from({ length: SHADES }, (_, at) => along(stops, at / SHADES));

    function shadeOf(value) {
      const after = Math.max(
        1,
        knots.findIndex((knot) => knot >= value),
      );
      const place = after - (knots[after] - value) / (knots[after] - knots[after - 1]);
      return Math.min(SHADES - 1, Math.floor((SHADES * place) / (knots.length - 1)));
    }
    function valueAt(share) {
      const place = share * (knots.length - 1);
      return knots[Math.floor(place)] + (place % 1) * (knots[Math.ceil(place)] - knots[Math.floor(place)]);
    }

    const usual = shadeOf(sorted[sorted.length >> 1]);
    const ramp = el("div", { style: `background: linear-gradient(to right, ${stops})` });
    const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => el("span", {}, format.tick(valueAt(share))));
    return {
      colorOf: (value) => shades[shadeOf(value)],
      depthOf: (value) => Math.abs(shadeOf(value) - usual),
      key: el("div", { class: "ramp" }, ramp, ticks),
    };
  };

/** The distinct ones. */
function quantiles(sorted, count) {
  const at = (knot) => sorted[Math.round((knot * (sorted.length - 1)) / (count - 1))];
  return [...new Set(Array.from({ length: count }, (_, knot) => at(knot)))];
}

/** With 0 in the middle. */
function mirrored(values) {
  const sizes = quantiles(values.map(Math.abs).sort(), (KNOTS + 1) / 2).slice(1);
  const outward = sizes.length ? sizes : [Math.abs(values[0])];
  return [...outward.map((size) => -size).reverse(), 0, ...outward];
}

/** The color at a share, below 1, of the way through the stops. */
function along(stops, share) {
  const place = share * (stops.length - 1);
  return mix(stops[Math.floor(place)], stops[Math.floor(place) + 1], place % 1);
}

function mix(first, second, share) {
  const [from, to] = [first, second].map((color) => color.match(/\w\w/g).map((hex) => parseInt(hex, 16)));
  return `rgb(${from.map((channel, at) => Math.round(channel + share * (to[at] - channel)))})`;
}
