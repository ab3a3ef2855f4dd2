// A finished validation as a report: the verdict, the comparison, and one model in detail.

import type { Schema } from "../../api/types";
import { remember } from "../../route";
import { badge, type Column, card, heading, notice, stat, table } from "../../ui/blocks";
import { button, field, select } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { fixed, moment, number, percent, pollutantName } from "../../ui/format";
import { deferred, messageOf } from "../../ui/states";
import { STEPS } from "../fits/fit";
import type { Page } from "../page";
import { actionButton, deleteButton, subtitle } from "../reports/jobs";
import { caption, columnFormat, meter, periodLabel, withInterval } from "../reports/parts";
import { breakdowns, suspects } from "./breakdowns";
import { accuracyPlot, pitHistogram, scatterPlot } from "./plots";
import { intervalVerdict, rankedScores, schemeLabel, type Validation, verdict } from "./words";

type Scores = Schema["ModelScores"];

export function report(page: Page, validation: Validation): HTMLElement[] {
  const { request, id } = validation;
  const ranked = rankedScores(validation);
  const best = ranked[0];
  if (!best) throw new Error("This validation scored no model.");
  const download = (label: string, part: string, by?: string): HTMLElement =>
    actionButton(label, () =>
      page.api.download(`/v1/validations/${id}/${part}`, { format: "csv", by }, `validation-${part}.csv`),
    );
  return [
    heading(
      `Validation of ${pollutantName(request.pollutant)} in ${request.network}`,
      subtitle(
        "validation",
        schemeLabel(request.scheme),
        STEPS[request.step ?? "day"],
        periodLabel(request.from, request.to),
      ),
      deleteButton(page, "validation", id),
      download("Scores CSV", "scores", "station"),
      download("Predictions CSV", "predictions"),
      button("Print", () => print(), "primary"),
    ),
    summary(validation, best),
    comparison(validation, ranked),
    modelDetail(page, validation, ranked),
    suspects(validation),
    notes(validation, ranked),
  ].filter((part) => part !== null);
}

function summary(validation: Validation, best: Scores): HTMLElement {
  const [headline, reasons] = verdict(validation, best);
  const { unit, failures, scores } = validation;
  const doubtful = validation.suspect_stations?.map(({ station }) => station) ?? [];
  return card(
    null,
    el("h2", { class: "verdict-lead" }, headline),
    el("p", { class: "verdict-text" }, reasons),
    doubtful.length > 0 &&
      notice("info", `Stations to check, as they disagree with the rest: ${doubtful.join(", ")}.`),
    failures.map(({ model, error }) => notice("warn", `${model} could not be scored. ${messageOf(error)}`)),
    scores
      .filter(({ converged }) => !converged)
      .map(({ model }) => notice("warn", `${model} did not converge, so its scores may not repeat.`)),
    el(
      "div",
      { class: "stats" },
      stat("Mean miss", `${number(best.mae)} ${unit}`, `RMSE ${number(best.rmse)}`),
      stat("Bias", `${columnFormat(best.mae)(best.bias)} ${unit}`, "Predicted minus observed"),
      stat("Inside the 95% interval", percent(best.coverage_95, 1), `${number(best.width_95)} ${unit} wide`),
      stat("Predictions scored", number(best.n), `Figures for ${best.model}`),
    ),
  );
}

function comparison({ unit, comparisons, fairmode }: Validation, ranked: Scores[]): HTMLElement {
  const worst = Math.max(...ranked.map(({ crps }) => crps));
  const error = columnFormat(worst);
  const name = (row: Scores): Child => [
    el("b", {}, row.model),
    " ",
    row === ranked[0] && ranked.length > 1 && badge("Best", "good"),
  ];
  const intervals = ({ coverage_95 }: Scores): Child => {
    const finding = intervalVerdict(coverage_95);
    return [finding !== "about right" && badge(finding, "warn"), " ", percent(coverage_95, 1)];
  };
  const quality: Column<Scores> = {
    title: "FAIRMODE MQI",
    cell: ({ mqi, mqo_met }) => [
      fixed(mqi, 2),
      " ",
      typeof mqo_met === "boolean" && (mqo_met ? badge("met", "good") : badge("not met", "bad")),
    ],
    numeric: true,
  };
  const columns: Column<Scores>[] = [
    { title: "Model", cell: name },
    { title: "CRPS", cell: ({ crps }) => meter(crps / worst, error(crps)) },
    { title: "RMSE", cell: ({ rmse }) => error(rmse), numeric: true },
    { title: "MAE", cell: ({ mae }) => error(mae), numeric: true },
    { title: "Bias", cell: ({ bias }) => error(bias), numeric: true },
    { title: "95% coverage", cell: intervals, numeric: true },
    { title: "95% width", cell: ({ width_95 }) => error(width_95), numeric: true },
    { title: "Brier skill", cell: ({ brier_skill }) => fixed(brier_skill, 2), numeric: true },
  ];
  const tests = comparisons.filter(({ score }) => score === "crps");
  return card(
    "Model comparison",
    table(fairmode ? [...columns, quality] : columns, ranked),
    caption(
      `Errors and widths are in ${unit}; lower is better. CRPS ranks the models, because it judges both the value and its uncertainty. Brier skill is for alarms; higher is better.`,
    ),
    tests.length > 0 && [el("h3", {}, "Is the difference real?"), differences(tests)],
  );
}

function differences(tests: Schema["Comparison"][]): Child {
  const finding = ({ significant, p_value }: Schema["Comparison"]): Child => {
    if (typeof p_value !== "number") return badge("Too few data");
    return significant ? badge("Real", "good") : badge("Could be chance");
  };
  return [
    table(
      [
        { title: "Pair", cell: ({ model, against }) => `${model} against ${against}` },
        { title: "Finding", cell: finding },
        {
          title: "Difference in CRPS, 95% interval",
          cell: (test) =>
            withInterval(number(test.difference, 2), number(test.lower, 2), number(test.upper, 2)),
          numeric: true,
        },
        {
          title: "p",
          cell: ({ p_value }) => ((p_value ?? 1) < 0.001 ? "<0.001" : fixed(p_value, 3)),
          numeric: true,
        },
      ],
      tests,
    ),
    tests.length > 1 &&
      caption("The p-values allow for the number of pairs. Each interval is for its pair alone."),
  ];
}

function modelDetail(page: Page, validation: Validation, ranked: Scores[]): HTMLElement {
  const title = el("h2", {});
  const body = el("div", { class: "stack" });
  const show = (model: string): void => {
    const scores = ranked.find((row) => row.model === model);
    if (!scores) return;
    fill(title, `A closer look at ${model}`);
    fill(
      body,
      el(
        "div",
        { class: "columns thirds" },
        card(
          "Observed against predicted",
          deferred(() => scatterPlot(page.api, validation, scores)),
        ),
        card("Accuracy plot", accuracyPlot(scores)),
        card("PIT histogram", pitHistogram(scores)),
      ),
      deferred(() => breakdowns(page, validation, scores)),
    );
  };
  const choice = select(validation.ranking, page.params.get("model"), (model) => {
    remember({ model });
    show(model);
  });
  show(choice.value);
  const picker = el("div", { class: "no-print" }, field("Model", choice));
  return el(
    "section",
    { class: "stack model-detail" },
    el("div", { class: "report-bar" }, title, picker),
    body,
  );
}

function notes(validation: Validation, ranked: Scores[]): HTMLElement {
  const modelsOfNote = new Map<string, string[]>();
  for (const { model, notes } of ranked) {
    for (const note of notes) modelsOfNote.set(note, [...(modelsOfNote.get(note) ?? []), model]);
  }
  const { request, finished_at, id, seed } = validation;
  const lines = [
    ...validation.notes,
    ...[...modelsOfNote].map(([note, models]) => `${models.join(", ")}: ${note}`),
    `Covariates: ${request.covariates?.join(", ") || "none"}.`,
    `Validation ${id}, seed ${seed}, finished ${moment(finished_at ?? validation.created_at)}.`,
  ];
  const items = lines.map((line) => el("li", {}, line));
  return card("Method", el("ul", { class: "report-notes muted" }, items));
}
