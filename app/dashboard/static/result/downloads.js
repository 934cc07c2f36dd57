// The result's files, at the step that is shown.

import { address, save } from "../api.js";
import { el, fill } from "../dom.js";
import { currentKey } from "../key.js";

const FORMATS = {
  csv: "CSV",
  parquet: "Parquet",
  geojson: "GeoJSON",
  gpkg: "GeoPackage",
  shapefile: "Shapefile",
  netlasso: "File",
};

export function downloadsMenu({ job, effects, columns, layout }) {
  const hasPlaces = ["coordinates", "polygons"].includes(layout.kind);
  const lists = [
    { name: "rows", label: "Predictions by row", hasPlaces },
    { name: "nodes", label: "Nodes", hasPlaces },
    job.result.regions && { name: "regions", label: "Regions", isStepless: true, hasPlaces: layout.outlines },
    job.result.n_clusters !== null && { name: "clusters", label: "Clusters" },
    { name: "edges", label: "Edges" },
    { name: "path", label: "Path", isStepless: true },
    effects.length > 0 && { name: "shared", label: "Shared effects", isStepless: true },
    columns.length > 0 && { name: "importance", label: "What matters" },
    { name: "model", label: "Model, with its training rows", isStepless: true, formats: ["netlasso"] },
  ].filter(Boolean);
  const links = el("ul");
  const status = el("p", { class: "hint", role: "status" });

  function link({ name, label, isStepless }, format, step) {
    const [path, query] = [`jobs/${job.id}/${name}`, { format, step: isStepless ? null : step }];

    // A link streams to the disk, but cannot carry a key.
    async function onclick(event) {
      if (!currentKey()) return;
      event.preventDefault();
      fill(status, "Fetching…");
      try {
        await save(path, query);
        fill(status);
      } catch (problem) {
        fill(status, problem.message);
      }
    }
    return el(
      "a",
      { href: address(path, query), download: true, "aria-label": `${label} as ${FORMATS[format]}`, onclick },
      FORMATS[format],
    );
  }

  function show({ step }) {
    const formatsOf = (list) =>
      list.formats ?? ["csv", "parquet", ...(list.hasPlaces ? ["geojson", "gpkg", "shapefile"] : [])];
    fill(
      links,
      lists.map((list) =>
        el(
          "li",
          { class: list.name === "model" && "writes" },
          el("span", {}, list.label),
          formatsOf(list).map((format) => link(list, format, step)),
        ),
      ),
    );
  }

  const menu = el(
    "div",
    { id: "downloads", class: "menu", popover: true },
    el("h2", {}, "Download"),
    links,
    status,
  );
  const button = el("button", { type: "button", class: "primary", popovertarget: menu.id }, "Download");
  return Object.assign(el("div", {}, button, menu), {
    follows: ["step"],
    load: (choices) => () => show(choices),
  });
}
