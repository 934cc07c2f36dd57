// The form of a new job. The user's edits overrule its guesses, and outlast a change of file.

import { el, fill } from "../dom.js";
import { form } from "../forms.js";
import { concernsOf } from "./concerns.js";
import { jobFields } from "./fields.js";
import { guessScale, guessValues } from "./guesses.js";
import { GRAPH_KEYS, otherSettings, specOf } from "./spec.js";

const PLACE_FIELDS = [...new Set(Object.values(GRAPH_KEYS).flat())];

/** It changes the `draft` in place, and then calls `keep`. */
export function jobForm(dataset, graph, draft, { submit, keep, countAsEmpty }) {
  const { edits } = draft;
  const { layout, fields } = jobFields(dataset, Boolean(graph));
  const columns = new Map(dataset.columns.map((column) => [column.name, column]));
  const values = () =>
    Object.fromEntries(Object.entries(fields).map(([name, each]) => [name, each.control.value]));
  const notice = el("div");
  const element = form("Submit job", send, [notice, layout], countAsEmpty);

  function send() {
    const spec = specOf(values(), dataset, graph);
    fields.other.names = ["other", ...Object.keys(otherSettings(fields.other.control.value))];
    return submit(spec);
  }

  /** Gives the labels of the fields that offer no such value. */
  function set(given) {
    const unfit = [];
    for (const [name, value] of Object.entries(given)) {
      const { control, label } = fields[name];
      const offered = new Set([...(control.options ?? control.boxes ?? [])].map((each) => each.value));
      const fitting = [value]
        .flat()
        .filter((each) => control.matches("input, textarea") || offered.has(each));
      if (fitting.length < [value].flat().length) unfit.push(label);
      if (fitting.length || !value.length) control.value = Array.isArray(value) ? fitting : value;
    }
    return unfit;
  }

  const followTarget = () => set(guessScale(columns.get(fields.target.control.value) ?? {}, dataset.n_rows));

  function showWhatApplies() {
    const kind = fields.graph.control.value;
    const own = graph ? [] : GRAPH_KEYS[kind];
    for (const name of PLACE_FIELDS) fields[name].hidden = !own.includes(name);
    fields.graph.hidden = Boolean(graph);
    fields.node.hidden = !graph && kind === "time";
    // A column has one role at a time.
    const roles = ["target", "node", "exposure"].filter((name) => !fields[name].hidden);
    const taken = new Set(roles.map((name) => fields[name].control.value));
    const limit = (name, isAllowed) =>
      fields[name].control.boxes.forEach((box) => (box.disabled = !isAllowed(box.value)));
    limit("more_targets", (name) => !taken.has(name));
    for (const name of fields.more_targets.control.value) taken.add(name);
    for (const list of ["features", "shared"]) limit(list, (name) => !taken.has(name));
    const used = new Set([...fields.features.control.value, ...fields.shared.control.value]);
    limit(
      "categorical",
      (name) => used.has(name) || fields.other.control.value.includes(JSON.stringify(name)),
    );
  }

  function showConcerns() {
    const chosen = values();
    for (const [role, field] of Object.entries(fields)) {
      const read = ["node", "series", "categorical"].includes(role) ? [] : field.columns().filter(Boolean);
      fill(
        field.notes,
        read.map((name) => concernsOf(dataset, columns.get(name), role, chosen, countAsEmpty)),
      );
    }
  }

  function onedit({ target }) {
    const name = Object.keys(fields).find((each) => fields[each].control.contains(target));
    // A disabled box keeps its tick, for when its column is free again.
    const { boxes, value } = fields[name].control;
    const isNewTarget = name === "target" && edits.target !== value;
    edits[name] = boxes?.filter((box) => box.checked).map((box) => box.value) ?? value;
    if (isNewTarget) {
      for (const each of ["loss", "transform"]) delete edits[each];
      followTarget();
    }
    keep();
    // Typing changes neither, and redrawing on blur would move a button from under the pointer.
    if (!target.matches("select, [type=checkbox], .choices")) return;
    showWhatApplies();
    showConcerns();
  }

  set(guessValues(dataset, Boolean(graph), draft.target));
  if (edits.target) set({ target: edits.target });
  draft.target = fields.target.control.value;
  followTarget();
  const unfit = set(edits);
  if (unfit.length) {
    const words = `This table lacks columns that you had chosen. Check ${unfit.map((each) => `“${each}”`).join(", ")}.`;
    fill(notice, el("p", { class: "note warn" }, words));
  }
  const more = element.querySelector("details");
  more.open = Object.keys(edits).some((name) => more.contains(fields[name]) && edits[name].length);
  showWhatApplies();
  showConcerns();
  for (const type of ["input", "change"]) element.addEventListener(type, onedit);
  return element;
}
