// The form that starts a fit.

import { type Api, networkPath } from "../../api/client";
import { requireKey } from "../../api/key";
import type { Schema } from "../../api/types";
import { navigate } from "../../route";
import { field, select } from "../../ui/controls";
import { el } from "../../ui/dom";
import { isPollutant, pollutantName } from "../../ui/format";
import { actionForm, checkbox } from "../../ui/forms";
import { STEPS } from "./fit";

export const MODELS: Record<string, string> = {
  multiscale: "Recommended. Lasting, slow and fast patterns, for maps, forecasts and whole years.",
  gp: "The fastest spatial model. Steps do not inform each other.",
  ar: "Autoregressive, for covariates whose effect lingers.",
  gpp: "A predictive process on knots, for smooth regional fields.",
  ar1_field: "A stationary field with memory.",
  rw_field: "A field that drifts.",
  regression: "Covariates alone: a floor to compare against.",
  stok: "Space-time ordinary kriging, a classical baseline.",
  stsis: "Space-time indicator simulation, a classical baseline.",
  sis: "Spatial indicator simulation, a classical baseline.",
  gam: "Splines, a non-Bayesian baseline.",
  idw: "Inverse distance weighting, a rule of thumb.",
  persistence: "The last reading, a rule of thumb.",
};

function choices(labels: Record<string, string>): HTMLSelectElement {
  return select(Object.entries(labels).map(([value, label]) => ({ value, label })));
}

/** The stations' numeric attributes, the network's variables and its surfaces. */
async function covariateNames(api: Api, network: Schema["NetworkDetails"]): Promise<string[]> {
  const path = networkPath(network.name);
  const [stations, surfaces] = await Promise.all([
    api.rows<Record<string, unknown>>(`${path}/stations`),
    api.rows<{ name: string }>(`${path}/covariates`),
  ]);
  const attributes = Object.keys(stations[0] ?? {}).filter(
    (name) =>
      !["station", "lon", "lat"].includes(name) && stations.every((row) => typeof row[name] !== "string"),
  );
  return [...new Set([...attributes, ...[...network.variables, ...surfaces].map(({ name }) => name)])];
}

export async function fitForm(api: Api, network: Schema["NetworkDetails"]): Promise<HTMLElement> {
  const names = network.variables.map(({ name }) => name);
  const pollutant = select(
    names.map((value) => ({ value, label: pollutantName(value) })),
    names.find(isPollutant),
  );
  const step = choices(STEPS);
  const [from, to] = [el("input", { type: "date" }), el("input", { type: "date" })];
  const model = select(Object.keys(MODELS));
  const transform = choices({ auto: "Best fitting", log: "Logarithm", sqrt: "Square root", none: "None" });
  const covariance = choices({
    exponential: "Exponential",
    matern: "Matérn",
    gaussian: "Gaussian",
    spherical: "Spherical",
  });
  const completeness = choices({ eu: "European Union", us: "United States", china: "China" });
  const ess = el("input", { type: "number", min: "1", placeholder: "400" });
  const seed = el("input", {
    type: "number",
    min: "0",
    max: String(Number.MAX_SAFE_INTEGER),
    placeholder: "Random",
  });
  const covariates = (await covariateNames(api, network)).map((value) => {
    const input = el("input", { type: "checkbox", value });
    return { input, label: checkbox(pollutantName(value), input) };
  });
  const covariateSet = el(
    "fieldset",
    {},
    el("legend", {}, "Covariates"),
    el(
      "div",
      { class: "covariates" },
      covariates.map(({ label }) => label),
    ),
    el(
      "small",
      { class: "muted" },
      "A map needs each covariate everywhere, as a surface uploaded through the API.",
    ),
  );
  const about = el("p", { class: "muted" });
  const update = (): void => {
    about.textContent = MODELS[model.value] ?? "";
    for (const { input, label } of covariates) label.hidden = input.value === pollutant.value;
    covariateSet.hidden = covariates.every(({ label }) => label.hidden);
  };
  model.onchange = pollutant.onchange = update;
  update();

  const start = async (): Promise<void> => {
    await requireKey();
    const { id } = await api.post<{ id: string }>("/v1/fits", {
      network: network.name,
      pollutant: pollutant.value,
      step: step.value,
      from: from.value || undefined,
      to: to.value || undefined,
      model: model.value,
      covariates: covariates
        .filter(({ input, label }) => input.checked && !label.hidden)
        .map(({ input }) => input.value),
      transform: transform.value,
      covariance: covariance.value,
      completeness: completeness.value,
      target_ess: ess.value ? ess.valueAsNumber : undefined,
      seed: seed.value ? seed.valueAsNumber : undefined,
    });
    navigate("fits", { fit: id });
  };
  return actionForm("Start fit", start, [
    el(
      "div",
      { class: "form-grid" },
      field("Pollutant", pollutant),
      field("Values", step),
      field("From", from, "Blank for the first reading"),
      field("To", to, "Blank for the last"),
      field("Model", model),
    ),
    about,
    covariateSet,
    el(
      "details",
      {},
      el("summary", {}, "More options"),
      el(
        "div",
        { class: "form-grid" },
        field("Transform", transform),
        field("Covariance", covariance),
        field("Completeness rules", completeness),
        field("Effective draws", ess, "More is steadier and slower"),
        field("Seed", seed, "Makes the fit repeatable"),
      ),
    ),
  ]);
}
