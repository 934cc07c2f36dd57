// Builds elements. Strings become text nodes and are never parsed, so users' text stays text.

import { inPlainWords } from "./wording.js";

/** An attribute such as `onclick` is a listener. Attributes and children that are false or null are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

const isGiven = (value) => value !== false && value !== null && value !== undefined;

export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, label);

export function heading(title, ...beside) {
  document.title = `${title} · netlasso`;
  return el("div", { class: "heading" }, el("h1", {}, title), beside);
}

export function card(title, { note, tools, kind = "" }, ...body) {
  const words = el("div", {}, el("h2", {}, title), note && el("p", { class: "hint" }, note));
  return el("section", { class: `card ${kind}`, "aria-label": title }, el("header", {}, words, tools), body);
}

/** `columns` are `[title, cellOf(item), class]`. */
export function table(label, columns, items) {
  const head = columns.map(([title, , kind]) => el("th", { scope: "col", class: kind }, title));
  const row = (item) =>
    el(
      "tr",
      {},
      columns.map(([, cellOf, kind]) => el("td", { class: kind }, cellOf(item))),
    );
  return el(
    "div",
    { class: "scroller", role: "group", "aria-label": label, tabindex: 0 },
    el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, items.map(row))),
  );
}

export const facts = (pairs) =>
  el(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );

export const swatch = (color) => el("span", { class: "swatch", style: `background: ${color}` });

/** `entries` have a `name`, a `size`, the `figure` to show, and perhaps a `kind` for their style. */
export function bars(entries) {
  const [least, most] = [Math.min, Math.max].map((end) => end(0, ...entries.map(({ size }) => size)));
  const share = (length) => `${(100 * length) / (most - least || 1)}%`;
  const style = (size) => `margin-left: ${share(Math.min(size, 0) - least)}; width: ${share(Math.abs(size))}`;
  const row = ({ name, size, figure, kind }) =>
    el(
      "tr",
      { class: kind },
      el("th", { scope: "row", class: "name" }, name),
      el("td", { class: "bar" }, el("div", { style: style(size) })),
      el("td", { class: "number" }, figure),
    );
  return el("table", { class: "bars" }, el("tbody", {}, entries.map(row)));
}

export const tile = (name, figure, note) =>
  el("div", {}, el("dt", {}, name), el("dd", { class: "figure" }, figure), el("dd", { class: "hint" }, note));

export const problemNote = (error, ...beside) =>
  el("p", { class: "note bad", role: "alert" }, inPlainWords(error.message), beside);

export const retryNote = (error, retry) => problemNote(error, button("Try again", retry, { class: "link" }));

export const warningNotes = (messages, vocabulary) =>
  messages.length > 0 &&
  el(
    "ul",
    { class: "note warn", "aria-label": "Warnings" },
    messages.map((message) => el("li", {}, inPlainWords(message, vocabulary))),
  );

/**
 * Gives a function that calls `load(signal, ...)` and drops the call before.
 * Meanwhile `element` is marked as busy. A failure is shown at its start, with a button to try again.
 */
export function refresher(element, pageSignal, load) {
  let latest, failure;
  return async function refresh(...values) {
    latest?.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([pageSignal, latest.signal]);
    failure?.remove();
    element.ariaBusy = "true";
    try {
      await load(signal, ...values);
    } catch (error) {
      if (!signal.aborted) element.prepend((failure = retryNote(error, () => refresh(...values))));
    }
    if (!signal.aborted) element.ariaBusy = "false";
  };
}
