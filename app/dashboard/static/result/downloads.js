// The result's files, at the step that is shown.

import { address, getFile } from "../api.js";
import { el, fill } from "../dom.js";
import { currentKey } from "../key.js";

const FORMATS = { csv: "CSV", parquet: "Parquet", geojson: "GeoJSON", netlasso: "File" };

export function downloadsMenu(job, effects) {
  const lists = [
    { name: "rows", label: "Predictions by row", hasPlaces: true },
    { name: "nodes", label: "Nodes", hasPlaces: true },
    job.result.n_clusters !== null && { name: "clusters", label: "Clusters" },
    { name: "edges", label: "Edges" },
    { name: "path", label: "Path", isStepless: true },
    effects.length > 0 && { name: "shared", label: "Shared effects", isStepless: true },
    { name: "model", label: "Model, with its training rows", isStepless: true, formats: ["netlasso"] },
  ].filter(Boolean);
  const isOnGlobe = job.resolved.graph?.latitude !== undefined;
  const links = el("ul");
  const status = el("p", { class: "hint", role: "status" });

  function link({ name, label, isStepless }, format, step) {
    const [path, query] = [`jobs/${job.id}/${name}`, { format, step: isStepless ? null : step }];
    const download = `${name}.${format}`;

    // A link streams to the disk, but cannot carry a key.
    async function onclick(event) {
      if (!currentKey()) return;
      event.preventDefault();
      fill(status, `Fetching ${download}…`);
      try {
        const href = URL.createObjectURL(await getFile(path, query));
        el("a", { href, download }).click();
        URL.revokeObjectURL(href);
        fill(status);
      } catch (problem) {
        fill(status, problem.message);
      }
    }
    return el(
      "a",
      { href: address(path, query), download, "aria-label": `${label} as ${FORMATS[format]}`, onclick },
      FORMATS[format],
    );
  }

  function show({ step }) {
    const formatsOf = (list) =>
      list.formats ?? ["csv", "parquet", ...(list.hasPlaces && isOnGlobe ? ["geojson"] : [])];
    fill(
      links,
      lists.map((list) =>
        el(
          "li",
          {},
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
  return Object.assign(el("div", {}, button, menu), { show });
}
