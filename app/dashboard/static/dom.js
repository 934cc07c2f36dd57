// Builds elements. Strings become text nodes and are never parsed, so users' text stays text.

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

export const problemNote = (error) => el("p", { class: "note bad", role: "alert" }, error.message);

export const warningNotes = (messages) =>
  messages.length > 0 &&
  el(
    "ul",
    { class: "note warn", "aria-label": "Warnings" },
    messages.map((message) => el("li", {}, message)),
  );

/**
 * Gives a function that calls `load(signal, ...)` and drops the call before.
 * Meanwhile `element` is marked as busy, and a failure is shown at its end.
 */
export function refresher(element, pageSignal, load) {
  let latest, failure;
  return async (...values) => {
    latest?.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([pageSignal, latest.signal]);
    failure?.remove();
    element.ariaBusy = "true";
    try {
      await load(signal, ...values);
    } catch (error) {
      if (!signal.aborted) element.append((failure = problemNote(error)));
    }
    if (!signal.aborted) element.ariaBusy = "false";
  };
}
