// Shows the page that the address names.

import { el, problemNote } from "./dom.js";
import { jobPage } from "./jobs/job.js";
import { listPage } from "./jobs/list.js";
import { submitPage } from "./submit/page.js";

// A page fills `root`, and stops its work once `signal` aborts.
const ROUTES = [
  [/^#\/jobs\/([\w-]+)$/, jobPage],
  [/^#\/new$/, submitPage],
  [/^/, listPage],
];

let visit;

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [pattern, page] = ROUTES.find(([pattern]) => pattern.test(location.hash));
  const root = el("div", { class: "page" }, el("p", { class: "empty", role: "status" }, "Loading…"));
  document.querySelector("main").replaceChildren(root);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
  try {
    await page(root, signal, ...location.hash.match(pattern).slice(1));
  } catch (error) {
    if (!signal.aborted)
      root.replaceChildren(problemNote(error), el("a", { href: "#/" }, "Back to the jobs"));
  }
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  document.querySelector("main").focus({ preventScroll: true });
});
show();
