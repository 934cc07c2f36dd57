// The page of named models: which job each name serves, its history, and rolling back.

import { get, getAll, post, remove } from "../api.js";
import { button, card, el, fill, heading, problemNote, refresher, table } from "../dom.js";
import * as format from "../format.js";
import { nameOf } from "../jobs/status.js";

const ACTIONS = { promote: "Promoted", rollback: "Rolled back" };

export async function modelsPage(root, signal) {
  const [notice, body] = [el("div"), el("div", { class: "stack" })];
  fill(root, heading("Models"), notice, body);

  const refresh = refresher(body, signal, async (wanted) => {
    const models = await getAll("models", wanted);
    const jobs = await Promise.all(models.map((model) => get(`jobs/${model.job}`, {}, wanted)));
    fill(body, models.length ? models.map((model, at) => modelCard(model, jobs[at], act)) : noModels());
  });

  async function act(question, change) {
    if (!confirm(question)) return;
    fill(notice);
    await change().catch((problem) => fill(notice, problemNote(problem)));
    await refresh();
  }

  await refresh();
}

function modelCard({ name, history }, job, act) {
  const rollBack = () =>
    act(`Have ${name} serve the job before?`, () => post(`models/${name}/rollback`, { from: job.id }));
  const discard = () => act(`Delete the name ${name}? Its jobs stay.`, () => remove(`models/${name}`));
  const tools = el(
    "div",
    { class: "end writes" },
    history.length > 1 && button("Roll back", rollBack),
    button("Delete", discard),
  );
  const link = (id, text = id.slice(0, 8)) => el("a", { href: `#/jobs/${id}` }, text);
  const columns = [
    ["Version", (change) => change.version],
    ["Change", (change) => ACTIONS[change.action]],
    ["To job", (change) => (change.is_deleted ? "Deleted since" : link(change.job))],
    ["When", (change) => format.moment(change.at), "number"],
  ];
  const note = ["Serves ", link(job.id, nameOf(job)), ` at POST /v1/models/${name}/predict`];
  return card(name, { note, tools }, table(`History of ${name}`, columns, history));
}

const noModels = () =>
  el(
    "div",
    { class: "card empty" },
    el("h2", {}, "No named models yet"),
    el("p", {}, "A name gives an application one address while you replace the job behind it."),
    el("p", { class: "writes" }, "Open a finished job, and choose Promote."),
  );
