// Takes a dropped, picked or earlier file, and shows its report.

import { get, upload } from "../api.js";
import { el, fill, problemNote } from "../dom.js";
import { clearProblem, field, generalError, input, select, showProblem } from "../forms.js";
import * as format from "../format.js";

const FORMATS = {
  datasets: "CSV, Excel, Parquet, JSON or GeoJSON",
  graphs: "CSV, Excel, Parquet, JSON, GraphML, Matrix Market, GAL, GWT or SIF",
};
const MAX_NAME_LENGTH = 200;

/** Calls `onchange` with the upload, or with nothing once there is none. */
export function uploader(collection, noun, report, onchange, signal) {
  const picker = input({ type: "file", class: "unseen", "aria-label": `File of the ${noun}` });
  const words = el("strong", {}, `Drop a ${noun} here, or choose a file`);
  const zone = el(
    "label",
    { class: "drop" },
    picker,
    words,
    el("span", { class: "hint" }, FORMATS[collection]),
  );
  const earlier = el("div");
  const shown = el("div", { class: "stack", "aria-live": "polite" });
  const options = readOptions(collection);
  const grid = el("div", { class: "fields", onchange: () => file && send(file) }, options);
  const details = el("details", {}, el("summary", {}, "How to read the file"), grid);
  const element = el("div", { class: "stack" }, zone, earlier, generalError(), shown, details);
  let file, sending;

  function show(chosen) {
    zone.hidden = earlier.hidden = Boolean(chosen);
    details.hidden = Boolean(chosen) && !file;
    const removal = el(
      "button",
      { type: "button", "aria-label": `Remove the ${noun}`, onclick: () => take() },
      "Remove",
    );
    fill(
      shown,
      chosen && [
        el("div", { class: "file" }, el("strong", {}, chosen.name ?? chosen.id), removal),
        report(chosen),
      ],
    );
    onchange(chosen);
  }

  function take(chosen) {
    sending?.abort();
    file = undefined;
    clearProblem(element);
    show(chosen);
  }

  async function send(given) {
    take();
    file = given;
    sending = new AbortController();
    const wanted = AbortSignal.any([signal, sending.signal]);
    fill(
      shown,
      el(
        "div",
        {},
        el("progress", { "aria-label": "Upload" }),
        el("p", { class: "hint" }, `Reading ${file.name}…`),
      ),
    );
    try {
      show(
        await upload(
          collection,
          file,
          { name: file.name.slice(0, MAX_NAME_LENGTH), ...queryOf(options) },
          wanted,
        ),
      );
    } catch (problem) {
      if (wanted.aborted) return;
      fill(shown);
      showProblem(element, problem);
    }
  }

  function offerEarlier({ items }) {
    if (!items.length) return;
    const label = (item) => `${item.name ?? item.id.slice(0, 8)} · ${format.moment(item.created_at)}`;
    const list = select([["", "Choose…"], ...items.map((item) => [item.id, label(item)])]);
    list.addEventListener("change", () => {
      take(items.find((item) => item.id === list.value));
      list.value = "";
    });
    fill(earlier, field(`Or use an earlier ${noun}`, list));
  }

  picker.addEventListener("change", () => {
    if (picker.files.length) send(picker.files[0]);
    // Else picking the same file again, once it is mended, would do nothing.
    picker.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    element.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) send(event.dataTransfer.files[0]);
    });
  }
  get(collection, { limit: 30 }, signal).then(offerEarlier, (problem) => fill(earlier, problemNote(problem)));
  return element;
}

function readOptions(collection) {
  const option = (label, name, control) => field(label, control, { names: [name] });
  const detected = (...values) => select([["", "Detect"], ...values]);
  const named = () => input({ placeholder: "Detect" });
  const common = [
    option("First row", "header", detected(["true", "Names the columns"], ["false", "Is data"])),
    option("Delimiter", "delimiter", detected("comma", "semicolon", "tab", "pipe", "whitespace")),
    option("Decimal mark", "decimal", detected([".", "Point: 1.5"], [",", "Comma: 1,5"])),
    option("Sheet", "sheet", named()),
  ];
  if (collection === "datasets") {
    return [
      ...common,
      option("Dates", "date_order", detected(["day_first", "Day first"], ["month_first", "Month first"])),
    ];
  }
  return [
    ...common,
    option("Source column", "source", named()),
    option("Target column", "target", named()),
    option("Weight column", "weight", named()),
    option(
      "Weights",
      "weight_is",
      select([
        ["", "From the file"],
        ["similarity", "Larger is more alike"],
        ["distance", "Larger is farther"],
        ["unweighted", "All 1"],
      ]),
    ),
  ];
}

function queryOf(options) {
  const given = options.map(({ names, control }) => [names[0], control.value]).filter(([, value]) => value);
  const query = Object.fromEntries(given);
  const { weight_is: meaning, ...others } = query;
  return meaning === "unweighted" ? { ...others, weight: "" } : query;
}
