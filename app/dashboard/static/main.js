// Shows the page that the address names.

import { currentPath } from "./address.js";
import { get } from "./api.js";
import { el, retryNote } from "./dom.js";
import { jobPage } from "./jobs/job.js";
import { listPage } from "./jobs/list.js";
import { modelsPage } from "./models/page.js";
import { submitPage } from "./submit/page.js";
import { uploadsPage } from "./uploads/page.js";

// A page fills `root`, and stops its work once `signal` aborts.
const ROUTES = [
  [/^\/jobs\/([\w-]+)$/, jobPage],
  [/^\/new$/, submitPage],
  [/^\/uploads$/, uploadsPage],
  [/^\/models$/, modelsPage],
  [/^/, listPage],
];

let visit;

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const path = currentPath();
  const [pattern, page] = ROUTES.find(([pattern]) => pattern.test(path));
  const root = el("div", { class: "page" }, el("p", { class: "empty", role: "status" }, "Loading…"));
  document.querySelector("main").replaceChildren(root);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${path}` ? "page" : null;
  }
  try {
    // The styles hide every `.writes` unless the key may write.
    document.body.dataset.mayWrite ??= (await get("access", {}, signal)).may_write;
    await page(root, signal, ...path.match(pattern).slice(1));
  } catch (error) {
    if (signal.aborted) return;
    root.replaceChildren(retryNote(error, show), el("a", { href: "#/" }, "Back to the jobs"));
  }
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  document.querySelector("main").focus({ preventScroll: true });
});
addEventListener("keychange", () => {
  delete document.body.dataset.mayWrite;
  show();
});
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
show();
