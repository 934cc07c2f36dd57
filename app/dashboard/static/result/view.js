// Lays out a result, and keeps its parts and the address at what is chosen: a step, a coloring and a node.

import { currentChoices, keepChoices } from "../address.js";
import { get, getAll } from "../api.js";
import { el, fill, refresher, warningNotes } from "../dom.js";
import { promotionMenu } from "../models/promote.js";
import { jobFields } from "../submit/fields.js";
import { baselinesCard } from "./baselines.js";
import { loadPlotly } from "./charts.js";
import { clustersCard } from "./clusters.js";
import { downloadsMenu } from "./downloads.js";
import { evaluationCard } from "./evaluation.js";
import { importanceCard } from "./importance.js";
import { nodeCard } from "./node.js";
import { nodesCard } from "./nodes.js";
import { pathCard } from "./path.js";
import { predictCard } from "./predict.js";
import { regionsCard } from "./regions.js";
import { sharedCard } from "./shared.js";
import { summaryTiles } from "./summary.js";
import { ownStepOf } from "./terms.js";

const HANDFUL_OF_CLUSTERS = 10;

export async function resultView(job, datasets, body, tools, signal) {
  fill(body, el("p", { class: "card empty", role: "status" }, "Loading the result…"));
  const result = await readResult(job, signal);
  const { path, effects } = result;
  const notice = el("div", { class: "notice" });
  let shown = {};
  let wanted = { ...currentChoices(), step: firstStep(job, path) };

  const choose = (change) => show((wanted = { ...wanted, ...change }));
  const predict = predictCard(result, signal);
  const nodes = nodesCard(result, choose, signal);
  const node = nodeCard(result, nodes.chooseNode, predict.pick);
  const slider = path.length > 1 && pathCard(job, path, (step) => choose({ step }), signal);
  const clusters = job.result.n_clusters !== null && clustersCard(result, signal);
  const [summary, downloads] = [summaryTiles(result, datasets), downloadsMenu(result)];
  const parts = [summary, downloads, predict, nodes, node, slider, clusters].filter(Boolean);

  // A part `follows` some of the choices. Its `load` fetches, and gives a function that shows.
  // None shows until all have loaded, so a lost connection leaves the page as it was.
  const show = refresher(notice, signal, async (stillWanted, choices) => {
    const changed = parts.filter((part) => part.follows.some((name) => choices[name] !== shown[name]));
    nodes.ariaBusy = "true";
    try {
      const updates = await Promise.all(changed.map((part) => part.load(choices, stillWanted)));
      stillWanted.throwIfAborted();
      shown = wanted = choices;
      keepChoices({ ...choices, step: path.length > 1 ? choices.step : null });
      await Promise.all(updates.map((update) => update()));
    } catch (problem) {
      if (!stillWanted.aborted && "step" in shown) {
        wanted = shown;
        for (const part of [nodes, slider]) part.revert?.(shown);
      }
      throw problem;
    } finally {
      if (!stillWanted.aborted) nodes.ariaBusy = "false";
    }
  });

  const column = (...cards) => el("div", { class: "stack" }, cards);
  const vocabulary = Object.values(jobFields({ columns: [] }).fields);
  const shared = effects.length > 0 && sharedCard(result, signal);
  const importance = result.columns.length > 0 && importanceCard(result, wanted.step, signal);
  tools.prepend(promotionMenu(job, ownStepOf(job, path), signal), downloads);
  fill(
    body,
    notice,
    summary,
    warningNotes(
      job.result.warnings.map((warning) => warning.message),
      vocabulary,
    ),
    el(
      "div",
      { class: "wide-and-narrow" },
      column(nodes, job.result.regions && regionsCard(result), shared),
      column(node, slider, job.result.validation && baselinesCard(job), importance),
    ),
    clusters,
    el("div", { class: "halves" }, predict, evaluationCard(result, datasets, signal)),
  );
  await show(wanted);
  await Promise.all([shared && shared.draw(), importance && importance.refresh()]);
}

/** All that is the same at every step. */
async function readResult(job, signal) {
  const read = (name, query) => get(`jobs/${job.id}/${name}`, query, signal);
  const list = (name) => getAll(`jobs/${job.id}/${name}`, signal);
  const { classes } = job.result;
  const [path, effects, regions, { columns }, layout, labels] = await Promise.all([
    list("path"),
    list("shared"),
    job.result.regions ? list("regions") : [],
    read("columns"),
    read("layout"),
    classes?.length > 2 && read("layout/values", { field: "target" }),
    loadPlotly(),
  ]);
  const members = Map.groupBy(labels ? labels.values : [], (label) => label);
  const size = (name) => members.get(name)?.length ?? 0;
  return {
    job,
    path,
    effects,
    regions,
    columns,
    layout,
    classes: classes?.toSorted((a, b) => size(b) - size(a)),
  };
}

/** The address's, or else the chosen one. A whole path ends in consensus, where there is nothing to see. */
function firstStep(job, path) {
  const named = path[currentChoices().step];
  if (named?.step !== undefined) return named.step;
  if (job.resolved.lambda !== "path") return job.result.step;
  const coarse = path.findLast((point) => point.n_clusters >= path.at(-1).n_clusters + HANDFUL_OF_CLUSTERS);
  return coarse?.step ?? path.length >> 1;
}
