// Points a model's name at a job, and shows the names that it serves.

import { getAll, put } from "../api.js";
import { el, fill, refresher } from "../dom.js";
import { field, form, input } from "../forms.js";

export function promotionMenu(job, caveat, signal) {
  const known = el("datalist", { id: "model-names" });
  const name = input({
    list: known.id,
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
    maxlength: 100,
  });
  const badges = el("span", { class: "end" });

  const refresh = refresher(badges, signal, async (wanted) => {
    const models = await getAll("models", wanted);
    const badge = (model) => el("a", { class: "badge running", href: "#/models" }, `Serves ${model.name}`);
    fill(
      known,
      models.map((model) => el("option", { value: model.name })),
    );
    fill(badges, models.filter((model) => model.job === job.id).map(badge));
  });

  async function promote() {
    await put(`models/${encodeURIComponent(name.value)}`, { job: job.id });
    menu.hidePopover();
    await refresh();
  }

  const hint = "Letters, digits, dots, hyphens and underscores. A name in use moves to this job at once.";
  const menu = el(
    "div",
    { id: "promotion", class: "menu", popover: true },
    form("Serve this job", promote, field("Name of the model", name, { names: ["name"], hint })),
    caveat && el("p", { class: "note warn" }, caveat),
    known,
  );
  const opener = el("button", { type: "button", class: "writes", popovertarget: menu.id }, "Promote");
  refresh();
  return el("div", { class: "end" }, badges, opener, menu);
}
