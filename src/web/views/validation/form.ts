// The form that starts a validation.

import type { Schema } from "../../api/types";
import { field, select } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { checkbox } from "../../ui/forms";
import { MODELS } from "../fits/form";
import type { Page } from "../page";
import { jobForm } from "../reports/jobs";
import { numberIn, numberInput, STEP_OPTIONS, variableOptions } from "../reports/parts";

type SchemeKind = Schema["Scheme"]["kind"];

const FIRST_CHOICE = ["multiscale", "gp", "idw"];

const SCHEMES: Record<SchemeKind, string> = {
  leave_one_station_out: "Each station in turn",
  k_fold: "Random groups",
  spatial_blocks: "Whole regions",
  holdout: "Named stations",
  forecast: "The future",
};

function names(input: HTMLInputElement): string[] {
  return input.value.split(/[,;]/).flatMap((name) => name.trim() || []);
}

/** The choice of scheme, with the fields that it needs. */
function schemeFields(): { element: HTMLElement; value: () => Schema["Scheme"] } {
  const folds = numberInput({ value: "5", min: "2", step: "1" });
  const stations = el("input", { required: true });
  const from = el("input", { type: "date", required: true });
  const horizon = numberInput({ value: "1", min: "1", step: "1" });
  const needs: Record<SchemeKind, () => HTMLElement[]> = {
    leave_one_station_out: () => [],
    k_fold: () => [field("Groups", folds)],
    spatial_blocks: () => [field("Regions", folds)],
    holdout: () => [field("Stations", stations, "Separated by commas")],
    forecast: () => [field("Forecast from", from), field("Steps ahead", horizon)],
  };
  const details = el("div", { class: "scheme-fields" });
  const options = Object.entries(SCHEMES).map(([value, label]) => ({ value, label }));
  const choice = select(options, null, (kind) => fill(details, needs[kind as SchemeKind]()));
  const value = (): Schema["Scheme"] => {
    const kind = choice.value as SchemeKind;
    if (kind === "leave_one_station_out") return { kind };
    if (kind === "holdout") return { kind, stations: names(stations) };
    if (kind === "forecast") return { kind, from: from.value, horizon: numberIn(horizon) };
    return { kind, folds: numberIn(folds) };
  };
  return { element: el("div", { class: "scheme-fields" }, field("Hold out", choice), details), value };
}

export function validationForm(page: Page, network: Schema["NetworkDetails"]): HTMLElement {
  const pollutant = select(variableOptions(network));
  const step = select(STEP_OPTIONS);
  const [from, to] = [el("input", { type: "date" }), el("input", { type: "date" })];
  const threshold = numberInput({ placeholder: "90th percentile" });
  const covariates = el("input", { placeholder: "None" });
  const refit = el("input", { type: "checkbox" });
  const scheme = schemeFields();
  const models = el(
    "div",
    { class: "model-choices" },
    Object.entries(MODELS).map(([value, about]) =>
      el(
        "label",
        {},
        el("input", { type: "checkbox", value, checked: FIRST_CHOICE.includes(value) }),
        el("span", {}, el("b", {}, value), el("small", { class: "muted" }, about)),
      ),
    ),
  );
  const request = (): Schema["ValidationRequest"] => ({
    network: network.name,
    pollutant: pollutant.value,
    step: step.value as Schema["Step"],
    models: [...models.querySelectorAll<HTMLInputElement>(":checked")].map(
      (box) => box.value as Schema["ModelKind"],
    ),
    scheme: scheme.value(),
    refit: scheme.value().kind === "leave_one_station_out" && refit.checked,
    from: from.value || undefined,
    to: to.value || undefined,
    threshold: numberIn(threshold),
    covariates: names(covariates),
  });
  return jobForm(
    page,
    "validation",
    request,
    el(
      "div",
      { class: "form-grid" },
      field("Pollutant", pollutant),
      field("Step", step),
      scheme.element,
      field("From", from, "Empty for all readings"),
      field("To", to),
    ),
    el("fieldset", {}, el("legend", {}, "Models to compare"), models),
    el(
      "details",
      {},
      el("summary", {}, "More options"),
      el(
        "div",
        { class: "form-grid" },
        field("Alarm threshold", threshold, "In the pollutant's unit"),
        field("Covariates", covariates, "Separated by commas"),
      ),
      checkbox("Fit anew for each station held out in turn, which is slower", refit),
    ),
  );
}
