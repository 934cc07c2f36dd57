// Takes a dropped or picked file, and sends it again whenever the way of reading it changes.

import { el, fill } from "../dom.js";
import { clearProblem, generalError, input, showProblem } from "../forms.js";
import { linesOf, queryOf, readingFields } from "./reading.js";

const FORMATS = {
  datasets: "CSV, Excel, Parquet, JSON, GeoJSON, GeoPackage or a zipped shapefile",
  graphs: "CSV, Excel, Parquet, JSON, GraphML, Matrix Market, GAL, GWT or SIF",
};

/**
 * `send(file, query, signal)` does the work, and the signal tells it when a later file has replaced this one.
 * `body` stands below the drop zone. The reading options start as `options`, and `onoptions` hears of changes.
 */
export function filePicker({ collection, noun, body, options = {}, onoptions, send }, pageSignal) {
  const picker = input({ type: "file", class: "unseen", "aria-label": `File of the ${noun}` });
  const words = el("strong", {}, `Drop the ${noun} here, or choose a file`);
  const zone = el(
    "label",
    { class: "drop" },
    picker,
    words,
    el("span", { class: "hint" }, FORMATS[collection]),
  );
  const status = el("div", { role: "status" });
  const fields = readingFields(collection);
  const grid = el("div", { class: "fields", onchange: reread }, fields);
  const details = el("details", {}, el("summary", {}, "How to read the file"), grid);
  const element = el("div", { class: "stack picker" }, zone, status, generalError(), body, details);
  let file, sending;

  const current = () =>
    Object.fromEntries(
      fields.map(({ names, control }) => [names[0], control.value]).filter(([, value]) => value),
    );

  function forget() {
    sending?.abort();
    file = undefined;
    clearProblem(element);
    fill(status);
  }

  async function take(given) {
    forget();
    [file, sending] = [given, new AbortController()];
    const signal = AbortSignal.any([pageSignal, sending.signal]);
    fill(
      status,
      el("progress", { "aria-label": "Upload" }),
      el("p", { class: "hint" }, `Reading ${file.name}…`),
    );
    try {
      await send(file, queryOf(current()), signal);
    } catch (problem) {
      if (!signal.aborted) showProblem(element, problem, collection === "datasets" && countAsEmpty);
    }
    if (!signal.aborted) fill(status);
  }

  function reread() {
    onoptions?.(current());
    if (file) return take(file);
    // A browser does not keep a file across pages.
    fill(status, el("p", { class: "note warn" }, "Choose the file, and it is read this way."));
    status.scrollIntoView({ block: "nearest" });
  }

  function countAsEmpty(column, values) {
    const { control } = fields.find(({ names }) => names.includes("missing"));
    control.value = [
      ...new Set([...linesOf(control.value), ...values.map((each) => `${column}=${each}`)]),
    ].join("\n");
    details.open = true;
    reread();
  }

  for (const { names, control } of fields) control.value = options[names[0]] ?? "";
  details.open = Object.keys(options).length > 0;
  picker.addEventListener("change", () => {
    if (picker.files.length) take(picker.files[0]);
    // Else picking the same file again, once it is mended, would do nothing.
    picker.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    element.addEventListener(type, ({ dataTransfer }) => {
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop" && dataTransfer.files.length) take(dataTransfer.files[0]);
    });
  }
  return Object.assign(element, { forget, countAsEmpty });
}
