// The page of all stored tables and graphs.

import { card, el, fill, heading } from "../dom.js";
import { titleOf } from "./describe.js";
import { uploadList } from "./list.js";

export async function uploadsPage(root, signal) {
  const [tables, graphs] = ["datasets", "graphs"].map((collection) =>
    uploadList(collection, titleOf, signal),
  );
  const cards = [card("Tables", {}, tables), card("Graphs", {}, graphs)];
  fill(root, heading("Uploads"), el("div", { class: "stack" }, cards));
  await Promise.all([tables.refresh(), graphs.refresh()]);
}
