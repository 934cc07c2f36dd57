// The table of regions or periods, each with its regression.

import { button, card, el, fill, swatch, table } from "../dom.js";
import * as format from "../format.js";
import { colorOf } from "./scales.js";
import { changeOf, errorOf, levelOf, linearScaleOf, outputsOf, unitOf } from "./terms.js";

const SHOWN_AT_FIRST = 20;
const MAX_COLUMNS = 30;

export function regionsCard(result) {
  const { job, regions } = result;
  const isTimed = regions[0]?.start !== undefined;
  const title = isTimed ? "Periods" : "Regions";
  const body = el("div");
  const more = button("Show all", () => draw(regions));
  const { count, score, scores, metric } = job.result.regions;
  const whole = scores.find((each) => each.count === 1);
  const note = [
    "Each has a plain regression, with its standard errors in brackets. Those take the boundaries as given. ",
    result.effects.length > 0 && job.spec.shared?.length > 0 && "Shared effects count as their average. ",
    job.result.classes && `Figures are ${linearScaleOf(job)}. `,
    score !== null && `Held out: ${errorOf(job, score, metric).phrase}`,
    score !== null &&
      (whole && count > 1 ? `, and ${errorOf(job, whole.score, metric).figure} with only one.` : "."),
  ];

  function draw(shown) {
    const columns = [
      [title.slice(0, -1), (item) => [swatch(colorOf(item.region)), item.region]],
      ...(isTimed
        ? [
            ["From", (item) => String(item.start)],
            ["To", (item) => String(item.end)],
          ]
        : []),
      ["Nodes", (item) => format.number(item.size), "number"],
      ["Error", (item) => errorOf(job, item.score, metric).figure, "number"],
      ...(outputsOf(result) ?? [null]).flatMap((output) => termsOf(result, output)).slice(0, MAX_COLUMNS),
    ];
    fill(body, table(title, columns, shown));
    more.hidden = shown.length === regions.length;
  }

  draw(regions.slice(0, SHOWN_AT_FIRST));
  return card(title, { note }, body, more);
}

/** The level at typical values stands for the intercept, which holds at 0 square feet in 1970. */
function termsOf({ job, regions, columns }, output) {
  function own(values) {
    const found = output === null ? values : values?.[output];
    return typeof found === "object" ? (found ?? {}) : { intercept: found };
  }
  const titled = (title) => (output === null ? title : `${output}: ${title}`);
  const names = Object.keys(own(regions[0]?.coefficients)).filter((name) => name !== "intercept");
  const typical = new Map(columns.map((each) => [each.column, each.typical ?? 0]));
  function level(item) {
    const terms = own(item.coefficients);
    const start = terms.intercept + Math.log(typical.get(job.resolved.exposure) ?? 1);
    return levelOf(
      job,
      names.reduce((sum, name) => sum + terms[name] * (typical.get(name) ?? 0), start),
    );
  }
  function slope(name) {
    const { title, units } = unitOf(name, columns);
    function cell(item) {
      const [value, error] = [item.coefficients, item.standard_errors].map((each) => own(each)[name]);
      if (error === null) return "–";
      return [
        changeOf(job, units * value),
        el("span", { class: "hint" }, ` (${changeOf(job, units * error).replace("+", "")})`),
      ];
    }
    return [titled(title), cell, "number"];
  }
  return [[titled(names.length ? "Typical row" : "Level"), level, "number"], ...names.map(slope)];
}
