// The stored uploads of one kind: searched, paged and deleted.

import { get, remove } from "../api.js";
import { button, el, fill, problemNote, refresher, table } from "../dom.js";
import { field, input } from "../forms.js";
import * as format from "../format.js";
import { NOUNS, sizeOf, titleOf } from "./describe.js";

const PAGE_SIZE = 20;

/** An element with `refresh()`. `choose(upload)` gives what stands for an upload's name. */
export function uploadList(collection, choose, signal) {
  const noun = NOUNS[collection];
  const search = input({
    type: "search",
    placeholder: "Name or id",
    maxlength: 255,
    oninput: () => refresh(),
  });
  const [notice, body] = [el("div"), el("div")];
  const more = button("Show more", () => refresh(next), { hidden: true });
  const element = el("div", { class: "stack" }, field(`Search the ${noun}s`, search), notice, body, more);
  let items, next;

  const refresh = refresher(element, signal, async (wanted, cursor) => {
    const query = { limit: PAGE_SIZE, cursor, search: search.value.trim() || null };
    const page = await get(collection, query, wanted);
    [items, next] = [cursor ? [...items, ...page.items] : page.items, page.next];
    draw();
  });

  function draw() {
    const deletion = (upload) =>
      button("Delete", () => discard(upload), {
        class: "link writes",
        "aria-label": `Delete ${titleOf(upload)}`,
      });
    const columns = [
      ["File", choose, "name"],
      ["Size", sizeOf],
      ["Uploaded", (upload) => format.moment(upload.created_at)],
      ["Id", (upload) => upload.id.slice(0, 8), "optional"],
      ["", deletion, "number"],
    ];
    fill(body, items.length ? table(`Stored ${noun}s`, columns, items) : el("p", { class: "hint" }, "None."));
    more.hidden = !next;
  }

  async function discard(upload) {
    if (!confirm(`Delete ${titleOf(upload)}?`)) return;
    fill(notice);
    try {
      await remove(`${collection}/${upload.id}`);
      items = items.filter(({ id }) => id !== upload.id);
      draw();
    } catch (problem) {
      fill(notice, problem.jobs ? inUse(upload, problem.jobs) : problemNote(problem));
    }
  }

  return Object.assign(element, { refresh });
}

function inUse(upload, jobs) {
  const links = jobs
    .slice(0, 10)
    .map((id) => el("a", { class: "link", href: `#/jobs/${id}` }, id.slice(0, 8)));
  const words = `${titleOf(upload)} is used by ${format.count(jobs.length, "job")}. Delete those first:`;
  return el("p", { class: "note bad", role: "alert" }, words, links);
}
