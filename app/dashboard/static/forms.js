// Labeled fields, and the service's errors shown at the field that they name.

import { el } from "./dom.js";

let nextId = 0;

/** `names` are what the API's errors call it. */
export function field(label, control, { names = [], hint } = {}) {
  const id = `field-${nextId++}`;
  control.id = id;
  control.setAttribute("aria-labelledby", `${id}-label`);
  control.setAttribute("aria-describedby", `${id}-hint ${id}-error`);
  const element = el(
    "div",
    { class: "field" },
    el("label", { id: `${id}-label`, for: id }, label),
    control,
    el("p", { id: `${id}-hint`, class: "hint" }, hint),
    el("p", { id: `${id}-error`, class: "error", role: "alert" }),
  );
  return Object.assign(element, { names, control });
}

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
export function choices(names, chosen) {
  const boxes = names.map((name) => input({ type: "checkbox", value: name, checked: chosen.includes(name) }));
  const labels = boxes.map((box) => el("label", {}, box, box.value));
  const group = el("div", { class: "choices", role: "group", tabindex: -1 }, labels);
  const ticked = () => boxes.filter((box) => box.checked && !box.disabled).map((box) => box.value);
  const tick = (values) => boxes.forEach((box) => (box.checked = values.includes(box.value)));
  return Object.defineProperty(Object.assign(group, { boxes }), "value", { get: ticked, set: tick });
}

/** For errors that name no field in view. */
export const generalError = () => el("p", { class: "error general", role: "alert" });

export function clearProblem(form) {
  for (const message of form.querySelectorAll(".error")) message.textContent = "";
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

const isWithin = (path, name) => [".", "["].some((mark) => path?.startsWith(name + mark));

/** At the field of that name or its parent, or else at the one in which the column at fault is chosen. */
export function showProblem(form, problem) {
  const fields = [...form.querySelectorAll(".field")].filter((each) => !each.closest("[hidden]"));
  const place =
    fields.find(({ names }) => names.includes(problem.field)) ??
    fields.find(({ names }) => names.some((name) => isWithin(problem.field, name))) ??
    fields.find(({ names, control }) => [...names, control.value].flat().includes(problem.column));
  (place?.querySelector(".error") ?? form.querySelector(".general")).textContent = problem.message;
  if (!place) return;
  place.closest("details")?.setAttribute("open", "");
  place.control.ariaInvalid = "true";
  place.control.focus();
}

/** A form that runs `send` on submit, one call at a time. */
export function form(action, send, ...fields) {
  const button = el("button", { class: "primary" }, action);
  const element = el("form", { onsubmit }, fields, generalError(), button);

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    clearProblem(element);
    element.ariaBusy = "true";
    await send().catch((problem) => showProblem(element, problem));
    element.ariaBusy = "false";
  }
  return element;
}
