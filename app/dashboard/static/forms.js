// Labeled fields, and the service's errors shown at the field that they name.

import { button, el, fill } from "./dom.js";
import { inPlainWords } from "./wording.js";

let nextId = 0;

/** `names` are what the API's errors call it, and `columns()` the table's columns that it stands for. */
export function field(label, control, { names = [], hint, tools, columns = () => [] } = {}) {
  const id = `field-${nextId++}`;
  control.id = id;
  control.setAttribute("aria-labelledby", `${id}-label`);
  control.setAttribute("aria-describedby", `${id}-hint ${id}-notes ${id}-error`);
  const notes = el("div", { id: `${id}-notes`, class: "concerns" });
  const element = el(
    "div",
    { class: "field" },
    el("label", { id: `${id}-label`, for: id }, label),
    tools && el("span", { class: "tools" }, tools),
    control,
    el("p", { id: `${id}-hint`, class: "hint" }, hint),
    notes,
    el("p", { id: `${id}-error`, class: "error", role: "alert" }),
  );
  return Object.assign(element, { label, names, control, columns, notes });
}

export const fieldRow = (...fields) => el("div", { class: "fields" }, fields);

/** An option is a value, or `[value, label]`. */
export function select(options, chosen) {
  const option = ([value, label = value]) => el("option", { value, selected: value === chosen }, label);
  return el(
    "select",
    {},
    options.map((each) => option([each].flat())),
  );
}

export const input = (attributes = {}) => el("input", { type: "text", autocomplete: "off", ...attributes });

/** Checkboxes. Their `value` is the list of those that are ticked and not disabled. */
export function choices(names) {
  const boxes = names.map((name) => input({ type: "checkbox", value: name }));
  const labels = boxes.map((box) => el("label", {}, box, box.value));
  const group = el("div", { class: "choices", role: "group", tabindex: -1 }, labels);
  const ticked = () => boxes.filter((box) => box.checked && !box.disabled).map((box) => box.value);
  function tick(values) {
    const wanted = new Set(values);
    for (const box of boxes) box.checked = wanted.has(box.value);
  }
  return Object.defineProperty(Object.assign(group, { boxes }), "value", { get: ticked, set: tick });
}

/** For errors that name no field in view. */
export const generalError = () => el("p", { class: "error general", role: "alert" });

export function clearProblem(form) {
  for (const message of form.querySelectorAll(".error")) message.textContent = "";
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

export const fieldsIn = (form) => [...form.querySelectorAll(".field")];

/** Offers to read the file again with these values of a column as empty cells. */
export function emptyingOffer(column, values, countAsEmpty) {
  const words = `Count ${values.map((value) => `“${value}”`).join(", ")} as empty`;
  return button(words, () => countAsEmpty(column, values), { class: "link" });
}

/** A refusal of several fields appears at each. One of a cell offers `countAsEmpty`, if there is that. */
export function showProblem(form, problem, countAsEmpty) {
  const fields = fieldsIn(form);
  const inView = fields.filter((each) => !each.closest("[hidden]"));
  const { column, value, line } = problem;
  const offer = countAsEmpty && line && column && value && emptyingOffer(column, [value], countAsEmpty);
  for (const fault of (problem.errors ?? [problem]).toReversed()) {
    const place = placeOf(inView, fault);
    const words = inPlainWords(fault.detail ?? fault.message, fields);
    fill(place?.querySelector(".error") ?? form.querySelector(".general"), words, offer || null);
    if (!place) continue;
    place.closest("details")?.setAttribute("open", "");
    place.control.ariaInvalid = "true";
    place.control.focus();
  }
}

/** The one that is named, or else the one that holds the column. A graph has several fields. */
function placeOf(fields, { field: path, column }) {
  const isWithin = (name) => [".", "["].some((mark) => path?.startsWith(name + mark));
  const holding = fields.filter((each) => each.columns().includes(column));
  const named = fields.find(({ names }) => names.includes(path));
  if (named && path !== "graph") return named;
  return holding[0] ?? named ?? fields.find(({ names }) => names.some(isWithin));
}

/** A form that runs `send` on submit, one call at a time. */
export function form(action, send, fields, countAsEmpty) {
  const element = el(
    "form",
    { onsubmit },
    fields,
    generalError(),
    el("button", { class: "primary" }, action),
  );

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    clearProblem(element);
    element.ariaBusy = "true";
    try {
      await send();
    } catch (problem) {
      if (problem.name !== "AbortError") showProblem(element, problem, countAsEmpty);
    }
    element.ariaBusy = "false";
  }
  return element;
}
