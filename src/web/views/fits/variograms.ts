// The empirical variogram of a fit's period at several time lags, with a fitted model.

import type { Api } from "../../api/client";
import { askForKey, storedKey } from "../../api/key";
import type { Schema } from "../../api/types";
import { facts } from "../../ui/blocks";
import { chart, type Series } from "../../ui/chart";
import { button, field, select } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { number } from "../../ui/format";
import { deferred, emptyState } from "../../ui/states";
import { stepNoun } from "../reports/parts";
import { type FinishedFit, scaleName } from "./fit";

/** The lags to draw, on viridis from near to far. */
const LAGS = new Map([
  [0, "#440154"],
  [1, "#3b528b"],
  [2, "#21918c"],
  [4, "#5ec962"],
  [6, "#d8b400"],
]);

const FAMILIES = [
  { value: "", label: "Best non-separable" },
  { value: "separable", label: "Separable" },
  { value: "product_sum", label: "Product-sum" },
  { value: "sum_metric", label: "Sum-metric" },
  { value: "gneiting", label: "Gneiting" },
];

export function variograms(api: Api, fit: FinishedFit): Child {
  if (!storedKey()) {
    return emptyState(
      "Variograms need a key",
      "They are computed on request.",
      button("Enter key", askForKey),
    );
  }
  const { network, pollutant, step, completeness, exclude_stations, transform } = fit.request;
  const data = {
    network,
    pollutant,
    step,
    completeness,
    exclude_stations,
    transform,
    from: fit.from,
    to: fit.to,
  };
  const slot = el("div", {});
  const load = async (): Promise<Child> => {
    const reply = await api.post<Schema["Variograms"]>("/v1/variograms", {
      ...data,
      family: family.value || undefined,
    });
    return reply.variograms.map((variogram) => figure(variogram, stepNoun(reply.step)));
  };
  const show = (): void => fill(slot, deferred(load, "Pairing the readings…"));
  const family = select(FAMILIES, fit.details.variogram?.family, show);
  show();
  const about =
    "How much two readings differ, by the distance and time between them. The points come from the period's readings as stored now. The lines are a classical model fitted to those points.";
  return [
    el("div", { class: "chart-controls" }, field("Family", family), el("p", { class: "muted" }, about)),
    slot,
  ];
}

function figure({ bins, model, transform }: Schema["Variogram"], step: string): HTMLElement {
  const shown = bins.filter(({ lag }) => LAGS.has(lag)).sort((a, b) => a.distance_km - b.distance_km);
  const lags = [...LAGS]
    .filter(([lag]) => shown.some((bin) => bin.lag === lag))
    .map(([lag, colour]) => ({
      lag,
      colour,
      label: lag === 0 ? `Same ${step}` : `${lag} ${step}${lag === 1 ? "" : "s"} apart`,
    }));
  const series = lags.flatMap(({ lag, colour, label }): Series[] => [
    { label, colour, kind: "points", values: shown.map((bin) => (bin.lag === lag ? bin.gamma : null)) },
    {
      label,
      colour,
      spanGaps: true,
      values: shown.map((bin) => (bin.lag === lag ? (bin.fitted ?? null) : null)),
    },
  ]);
  const plot = chart({
    description: "Semivariance against distance, for each time lag",
    x: shown.map((bin) => bin.distance_km),
    series,
    xLabel: "Distance (km)",
    yLabel: transform ? `Semivariance (${scaleName(transform)})` : "Semivariance",
    xRange: [0, 1.03 * (shown.at(-1)?.distance_km || 1)],
    yRange: [0, null],
    height: 320,
    legend: false,
  });
  const key = lags.map(({ colour, label }) =>
    el("span", {}, el("i", { class: "points", style: { color: colour } }), label),
  );
  plot.append(el("div", { class: "chart-key" }, key, el("span", {}, el("i", {}), "Fitted model")));
  const parameters = Object.entries(model ?? {}).map(([name, value]) => [
    name,
    typeof value === "number" ? number(value) : value,
  ]);
  return el(
    "div",
    { class: "variogram" },
    plot,
    el("div", {}, el("h3", {}, "Fitted model"), facts(Object.fromEntries(parameters))),
  );
}
