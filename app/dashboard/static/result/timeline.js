// Values against time: the labels, the line of the fit, its breaks, and its events.

import { el, swatch } from "../dom.js";
import * as format from "../format.js";
import { targetsOf } from "../jobs/status.js";
import { ACCENT, FAINT, HIGHLIGHT, axisTitle, freeAxis } from "./charts.js";

// More boundaries between clusters than this are no longer breaks that anyone would read.
const MAX_BREAKS = 30;
const EVENT_COLOR = `${HIGHLIGHT}40`;

export function timeView({ job, layout, classes }, colorings) {
  const { column, is_date: isDate, times, series } = layout.timeline;
  const x = isDate ? times.map((days) => (days === null ? null : days * format.MILLISECONDS_PER_DAY)) : times;
  const options = [...new Set(series)];
  const chosen = (choices) => (options.includes(choices.series) ? choices.series : options[0]);
  const filter = series && { name: "series", label: "Series", options, chosen, valueAt: (at) => series[at] };
  const xaxis = freeAxis({
    type: isDate ? "date" : "linear",
    title: axisTitle(column ?? "Along the chain"),
    exponentformat: "none",
  });
  // Among layers, nodes that follow each other in time may have nothing else in common.
  const isOneLine = !Array.isArray(job.resolved.graph);
  const groups = job.result.regions ? "region" : job.result.n_clusters !== null && "cluster";

  async function load(choices, coloring, valuesOf) {
    const isOwn = coloring.isNumber && coloring.field !== "target";
    // Where the color says something else, the height is the prediction, or a class's probability.
    const height = isOwn
      ? coloring
      : colorings.find(
          ({ field, keys, isNumber }) =>
            isNumber && field !== "target" && (!coloring.keys || `${keys}` === `${coloring.keys}`),
        );
    const isPrediction = height.field === "prediction" && !classes;
    const [y, labels, group] = await Promise.all([
      valuesOf(height),
      isPrediction && valuesOf({ ...height, field: "target" }),
      groups && valuesOf({ field: groups }),
    ]);
    const shown = chosen(choices);
    const includes = (at) => !series || series[at] === shown;
    const line = [...x.keys()]
      .filter((at) => x[at] !== null && y[at] !== null && includes(at))
      .sort((a, b) => x[a] - x[b]);
    const edge = (place) => (x[line[Math.max(0, place - 1)]] + x[line[Math.min(line.length - 1, place)]]) / 2;
    const changes = (valueOf) =>
      [...line.keys()].filter((place) => place && valueOf(line[place]) !== valueOf(line[place - 1]));
    const boundaries = group && isOneLine ? changes((at) => group[at]) : [];
    const breaks = (groups === "region" || boundaries.length <= MAX_BREAKS ? boundaries : []).map(edge);
    const events = eventsOf(isOneLine ? line.map((at) => y[at]) : []).map((ends) => ends.map(edge));

    function under(pen, { across, down, height: full, ink }) {
      pen.fillStyle = EVENT_COLOR;
      for (const [from, to] of events)
        pen.fillRect(across(from), 0, Math.max(1, across(to) - across(from)), full);
      pen.fillStyle = FAINT;
      const size = line.length > 1000 ? 2 : 5;
      for (const at of labels ? line : []) {
        if (labels[at] !== null)
          pen.fillRect(across(x[at]) - size / 2, down(labels[at]) - size / 2, size, size);
      }
      Object.assign(pen, { strokeStyle: ACCENT, lineWidth: 1 });
      // In one path, a long line takes seconds.
      for (let from = 0; isOneLine && from < line.length; from += 100) {
        pen.beginPath();
        for (const at of line.slice(from, from + 101)) pen.lineTo(across(x[at]), down(y[at]));
        pen.stroke();
      }
      pen.strokeStyle = ink;
      pen.setLineDash([4, 4]);
      for (const time of breaks) pen.stroke(new Path2D(`M ${across(time)} 0 V ${full}`));
      pen.setLineDash([]);
    }

    const title = isPrediction ? (height.keys ?? targetsOf(job))[0] : height.label;
    const frame = { xaxis, yaxis: freeAxis({ title: axisTitle(title) }) };
    const key = [
      labels && el("span", {}, swatch(FAINT), "Labels"),
      breaks.length > 0 && el("span", {}, `Dashed: ${format.count(breaks.length, "break")}`),
      events.length > 0 &&
        el("span", {}, swatch(EVENT_COLOR), `${format.count(events.length, "event")}, where it leaves 0`),
    ];
    const bounds = [
      line.flatMap((at) => [x[at], y[at], ...(labels && labels[at] !== null ? [x[at], labels[at]] : [])]),
    ];
    const name = JSON.stringify([title, shown, !isPrediction && choices.step]);
    return { name, frame, x, y, bounds, includes, under, key, maxRadius: 3 };
  }
  return { name: "Time", words: column ? `by ${column}` : "along the chain", filter, load };
}

/** Where most values are 0, the runs of the others, each from its first place to the one after its last. */
function eventsOf(values) {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  // A value is 0 only within the solver's tolerance.
  const isOn = values.map((value) => Math.abs(value) > 1e-3 * largest);
  if (values.length < 20 || 2 * isOn.filter(Boolean).length > values.length) return [];
  const starts = [...isOn.keys()].filter((place) => isOn[place] && !isOn[place - 1]);
  return starts.map((start) => [
    start,
    isOn.indexOf(false, start) < 0 ? isOn.length : isOn.indexOf(false, start),
  ]);
}
