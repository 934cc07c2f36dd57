// The table or the graph of a new job: a new upload or an earlier one, and its report.

import { get, remove, store } from "../api.js";
import { button, el, fill } from "../dom.js";
import * as format from "../format.js";
import { NOUNS, titleOf } from "../uploads/describe.js";
import { uploadList } from "../uploads/list.js";
import { filePicker } from "../uploads/picker.js";
import { reportOf } from "./reports.js";

/** `slot` is its part of the draft, and `keep` stores that. `onchange` hears when another upload is chosen. */
export function uploader(collection, slot, { onchange, keep }, signal) {
  const noun = NOUNS[collection];
  const shown = el("div", { class: "stack", "aria-live": "polite" });
  const list = uploadList(collection, useButton, signal);
  const earlier = el(
    "details",
    { ontoggle: () => earlier.open && list.refresh() },
    el("summary", {}, `Use an earlier ${noun}`),
    list,
  );
  const onoptions = (options) => ((slot.options = options), keep());
  const body = [shown, earlier];
  const picker = filePicker({ collection, noun, body, options: slot.options, onoptions, send }, signal);
  let chosen;
  let reading = 0;

  // One that a job uses is refused, and stays.
  const discard = (id) => remove(`${collection}/${id}`).catch(() => {});

  function useButton(item) {
    return button(titleOf(item), () => (picker.forget(), choose(item)), { class: "link" });
  }

  /** What this form has uploaded and no longer uses is deleted, so that retries do not pile up. */
  function choose(next, isOwn = false) {
    const isSame = next?.id === slot.id;
    if (slot.isOwn && !isSame) discard(slot.id);
    Object.assign(slot, { id: next?.id, more: [], isOwn: isOwn || (isSame && slot.isOwn) });
    keep();
    show(next);
    onchange();
  }

  function show(next) {
    chosen = next;
    earlier.open = false;
    earlier.hidden = Boolean(chosen);
    picker.classList.toggle("filled", Boolean(chosen));
    const removal = button("Remove", () => (picker.forget(), choose()), {
      "aria-label": `Remove the ${noun}`,
    });
    const others = slot.more?.length > 0 && `, with ${format.count(slot.more.length, "more table")}`;
    const title = chosen && el("div", { class: "file" }, el("strong", {}, titleOf(chosen), others), removal);
    fill(shown, title, chosen && reportOf(chosen, picker.countAsEmpty));
  }

  // It is never cut off, since the service might store it all the same.
  async function send(file, query, wanted) {
    reading++;
    try {
      const stored = await store(collection, file, query);
      // After leaving the page, it is among the earlier ones.
      if (!wanted.aborted) choose(stored, true);
      else if (!signal.aborted) discard(stored.id);
    } finally {
      reading--;
    }
  }

  async function restore() {
    try {
      if (slot.id) show(await get(`${collection}/${slot.id}`, {}, signal));
    } catch (problem) {
      if (problem.status !== 404) throw problem;
      Object.assign(slot, { id: undefined, isOwn: false });
      fill(shown, el("p", { class: "note warn" }, `The ${noun} that was chosen here has been deleted.`));
    }
  }

  return Object.assign(picker, { restore, chosen: () => chosen, isReading: () => reading > 0 });
}
