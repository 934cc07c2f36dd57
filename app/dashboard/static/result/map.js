// The nodes on their places: as dots or polygons, with the graph's edges and the regions' outlines.

import * as format from "../format.js";
import { FAINT, axisTitle, freeAxis } from "./charts.js";

const PLACES = {
  polygons: "as their polygons",
  coordinates: "on their coordinates",
  columns: "on the graph's columns",
  graph: "in a layout of the graph",
  clusters: "grouped by cluster",
};

export function mapView({ job, layout }) {
  const { x, y, edges, polygons, outlines, timeline } = layout;
  const frame = frameOf(job, layout);
  // Each time has all the series again, at the same places.
  const filter = timeline?.series && timesFilter(timeline);
  const shapeOf = polygons && ((at) => polygons.shapes[polygons.of_nodes[at]]);
  const everywhere = () => [x.flatMap((east, at) => (east === null ? [] : [east, y[at]]))];
  const bounds = polygons?.shapes.flat() ?? outlines?.flat() ?? (filter ? everywhere() : []);

  function under(pen, { across, down }) {
    Object.assign(pen, { strokeStyle: FAINT, lineWidth: 0.7 });
    for (const ends of edges ?? []) {
      pen.beginPath();
      for (const at of ends) pen.lineTo(across(x[at]), down(y[at]));
      pen.stroke();
    }
  }

  function over(pen, { pathOf, ink }) {
    Object.assign(pen, { strokeStyle: ink, lineWidth: 1.2, lineJoin: "round" });
    for (const rings of outlines ?? []) pen.stroke(pathOf(rings));
  }

  function load(choices) {
    const time = filter && Number(filter.chosen(choices));
    const includes = (at) => !filter || timeline.times[at] === time;
    return { name: "map", frame, x, y, bounds, shapeOf, includes, under, over };
  }
  return { name: "Map", words: PLACES[layout.kind], filter, load };
}

function timesFilter({ column, times, is_date: isDate }) {
  const options = [...new Set(times)]
    .sort((a, b) => b - a)
    .map((time) => [String(time), isDate ? format.day(time) : time]);
  const chosen = ({ time }) => (options.some(([value]) => value === time) ? time : options[0][0]);
  return { name: "time", label: column, options, chosen, valueAt: (at) => String(times[at]) };
}

function frameOf({ resolved }, { kind, y, is_in_degrees: isInDegrees }) {
  if (isInDegrees) {
    // A degree of longitude shrinks towards the poles.
    const latitudes = y.filter((latitude) => latitude !== null);
    const middle = latitudes.reduce((sum, latitude) => sum + latitude, 0) / latitudes.length;
    const scaleratio = 1 / Math.max(0.1, Math.cos((middle * Math.PI) / 180));
    return {
      xaxis: freeAxis({ ticksuffix: "°" }),
      yaxis: freeAxis({ ticksuffix: "°", scaleanchor: "x", scaleratio }),
    };
  }
  const graphs = [resolved.graph, resolved.graph?.across].flat();
  const own = kind === "columns" && graphs.find((graph) => graph?.x || graph?.columns?.length === 2);
  if (!own)
    return { xaxis: freeAxis({ visible: false }), yaxis: freeAxis({ visible: false, scaleanchor: "x" }) };
  const [xaxis, yaxis] = (own.columns ?? [own.x, own.y]).map((name) => freeAxis({ title: axisTitle(name) }));
  return { xaxis, yaxis: own.x ? { ...yaxis, scaleanchor: "x" } : yaxis };
}
