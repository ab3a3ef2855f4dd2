// The trace and the posterior density of one parameter at a time, chain by chain.

import type uPlot from "uplot";
import type { Api } from "../../api/client";
import { currentRoute, remember } from "../../route";
import { chart, paletteColour } from "../../ui/chart";
import { field, select } from "../../ui/controls";
import { type Child, el, fill, token } from "../../ui/dom";
import { number } from "../../ui/format";
import { actionButton } from "../reports/jobs";
import { densities } from "./density";
import { faults } from "./diagnosis";
import { type FinishedFit, fitPath } from "./fit";
import { meaning } from "./parameters";

type Draw = { chain: number } & Record<string, number>;

export async function drawCharts(api: Api, fit: FinishedFit): Promise<Child> {
  const path = `${fitPath(fit.id)}/draws`;
  const draws = await api.rows<Draw>(path);
  const summaries = Object.entries(fit.parameters).filter(([name]) => name in (draws[0] ?? {}));
  const troubled = summaries.find(([, summary]) => Object.values(faults(fit, summary)).includes(true));
  const first = currentRoute().params.get("parameter") ?? troubled?.[0] ?? "range_km";
  const picker = select(
    summaries.map(([name]) => name),
    first,
    (parameter) => {
      remember({ parameter });
      show();
    },
  );
  const about = el("p", { class: "muted" });
  const charts = el("div", { class: "draw-charts" });
  const show = (): void => {
    const name = picker.value;
    const chains: number[][] = [];
    for (const draw of draws) {
      chains[draw.chain - 1] ??= [];
      chains[draw.chain - 1]?.push(draw[name] ?? Number.NaN);
    }
    about.textContent = meaning(fit, name);
    fill(
      charts,
      titled("Trace", "Healthy chains overlap, and neither drift nor stick.", trace(name, chains)),
      titled("Posterior density", "Each chain should give the same curve.", density(fit, name, chains)),
    );
  };
  show();
  const save = actionButton("Download draws", () => api.download(path, { format: "csv" }, "draws.csv"));
  return [el("div", { class: "chart-controls" }, field("Parameter", picker), about, save), charts];
}

function titled(title: string, advice: string, figure: HTMLElement): HTMLElement {
  return el("div", {}, el("h3", {}, title), el("small", { class: "muted" }, advice), figure);
}

/** uPlot's own labels stop at three decimals, which makes every small variance 0. */
const smallNumbers: uPlot.Axis = { values: (_, ticks) => ticks.map((tick) => number(tick, 5)) };

function trace(name: string, chains: number[][]): HTMLElement {
  return chart({
    description: `Trace of ${name} in ${chains.length} chains`,
    x: (chains[0] ?? []).map((_, index) => index + 1),
    series: chains.map((values, index) => ({
      label: `Chain ${index + 1}`,
      values,
      colour: `${paletteColour(index)}b0`,
      width: 0.8,
    })),
    xLabel: "Draw after warm-up",
    adjust: ({ axes }) => Object.assign(axes?.[1] ?? {}, smallNumbers, { size: 62 }),
  });
}

function density(fit: FinishedFit, name: string, draws: number[][]): HTMLElement {
  const { x, pooled, chains } = densities(draws);
  const { lower = 0, upper = 0 } = fit.parameters[name] ?? {};
  const inside = pooled.map((value, index) =>
    (x[index] ?? 0) >= lower && (x[index] ?? 0) <= upper ? value : null,
  );
  const accent = token("--accent");
  const curves = chart({
    description: `Posterior density of ${name}`,
    x,
    series: [
      ...chains.map((values, index) => ({ label: `Chain ${index + 1}`, values, width: 1 })),
      { label: "All chains", values: pooled, colour: token("--ink"), width: 2 },
    ],
    bands: [
      { label: "95% interval", lower: inside.map((value) => value && 0), upper: inside, colour: accent },
    ],
    xLabel: name,
    yRange: [0, null],
    legend: false,
    adjust: ({ axes }) => {
      Object.assign(axes?.[0] ?? {}, smallNumbers, { space: 70 });
      Object.assign(axes?.[1] ?? {}, { size: 20, values: () => [] });
    },
  });
  curves.append(
    el(
      "div",
      { class: "chart-key" },
      el("span", {}, el("i", { style: { color: token("--ink") } }), "All chains"),
      el(
        "span",
        {},
        el("i", { class: "band", style: { color: accent, "--overlaps": "1" } }),
        `95% interval: ${number(lower)} to ${number(upper)}`,
      ),
    ),
  );
  return curves;
}
