// A finished exceedance job: its map, what that means in area and people, its steps and its zones.

import type { Schema } from "../../api/types";
import { remember } from "../../route";
import { card, heading, notice } from "../../ui/blocks";
import { field, select } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { number, pollutantName, timeLabel } from "../../ui/format";
import type { Fit } from "../fits/fit";
import type { Page } from "../page";
import { deleteButton, subtitle } from "../reports/jobs";
import { periodLabel, stepNoun } from "../reports/parts";
import { outcomeFigures, stepFigures, stepsCard, zoneTable } from "./figures";
import { ExceedanceMap } from "./map";
import { type Exceedance, limitLabel, outcomes } from "./words";

const STEP_LAYER = "p_exceed";

export async function report(page: Page, job: Exceedance): Promise<HTMLElement[]> {
  const { api, params } = page;
  // A result outlives its fit. The colour scales are the same for every fit, so another can lend them.
  const fits = await api.rows<Fit>("/v1/fits", { network: job.network, status: "succeeded" });
  const own = fits.find(({ id }) => id === job.fit);
  const noun = own ? stepNoun(own.request.step) : "step";
  const level = `${number(job.threshold)} ${job.unit}`;
  const map = await ExceedanceMap.open(page, job, own ?? fits[0]);
  const figures = el("div", { class: "stack" });
  const zones = el("div", { class: "stack", hidden: !job.zones?.length });

  const parts = job.periods.map(({ period }) => period);
  const period = select(
    [{ value: job.period, label: "Whole period" }, ...parts],
    params.get("period"),
    update,
  );
  const periodMaps = (): Schema["PeriodMaps"] =>
    job.periods.find((part) => part.period === period.value) ?? job;
  const layer = select(
    [
      ...outcomes(job, job, noun).map(({ layer, label }) => ({ value: layer, label })),
      { value: "expected_steps", label: `Expected ${noun}s above ${level}` },
      { value: "period_mean_mean", label: "Mean over the period" },
      { value: STEP_LAYER, label: `Above ${level} in one ${noun}` },
    ],
    params.get("layer"),
    update,
  );
  const flagged = job.steps.map(({ cells_flagged }) => cells_flagged);
  const asked = job.steps.findIndex(({ time }) => time === params.get("time"));
  const slider = el("input", { type: "range", max: String(job.steps.length - 1), oninput: update });
  slider.valueAsNumber = asked >= 0 ? asked : flagged.indexOf(flagged.reduce((a, b) => Math.max(a, b)));
  const sliderField = field("", slider);
  sliderField.classList.add("step-slider");
  const periodField = field("Period", period);

  function draw(): void {
    const step = layer.value === STEP_LAYER ? job.steps[slider.valueAsNumber] : undefined;
    // Limits are judged over whole years, so they have no maps for parts of the period.
    periodField.hidden = parts.length === 0 || step !== undefined || layer.value.startsWith("limit_");
    if (periodField.hidden) period.value = job.period;
    sliderField.hidden = !step;
    const maps = periodMaps();
    const choices = outcomes(job, maps, noun);
    const chosen = choices.find((outcome) => outcome.layer === layer.value);
    if (step) {
      slider.ariaValueText = timeLabel(step.time);
      sliderField.firstElementChild?.replaceChildren(timeLabel(step.time));
      void map.showStep(step.time, `Chance of over ${level}`);
    } else if (chosen) map.showOutcome(chosen, maps.period);
    else if (layer.value === "expected_steps") {
      map.showAmount(layer.value, maps.period, maps.expected_steps, `Expected above ${level}`, `${noun}s`);
    } else map.showAmount(layer.value, maps.period, maps.period_mean.mean, "Mean over the period", job.unit);
    const outcome = chosen ?? choices[0];
    if (!outcome) return;
    fill(figures, step ? stepFigures(job, step, level) : outcomeFigures(job, maps, outcome));
    fill(zones, job.zones && zoneTable(api, job, maps, outcome));
  }

  function update(): void {
    draw();
    remember({
      layer: layer.value,
      period: period.value === job.period ? null : period.value,
      time: layer.value === STEP_LAYER ? job.steps[slider.valueAsNumber]?.time : null,
    });
  }

  const showStep = (index: number): void => {
    layer.value = STEP_LAYER;
    slider.valueAsNumber = index;
    update();
    slider.focus({ preventScroll: true });
    layer.scrollIntoView({ block: "center" });
  };
  draw();
  const cautions = [
    ...(job.converged ? [] : ["The fit did not converge, so these probabilities may be off."]),
    ...(job.standard?.not_assessed ?? []).map(
      ({ limit, reason }) =>
        `Not assessed: ${limitLabel(limit, limit.level, limit.unit ?? "µg/m³")}. Reason: ${reason}`,
    ),
  ];
  return [
    heading(
      `${pollutantName(own?.request.pollutant ?? "Values")} above ${level}`,
      subtitle(
        "exceedance",
        job.standard?.title,
        periodLabel(job.from, job.to),
        `${number(job.realisations)} realisations of ${own?.request.model ?? "a deleted fit"}`,
      ),
      deleteButton(page, "exceedance", job.id),
    ),
    ...cautions.map((text) => notice("warn", text)),
    el(
      "div",
      { class: "exceedance-main" },
      card(
        null,
        el(
          "div",
          { class: "report-bar" },
          el("div", { class: "row" }, field("Map", layer), periodField),
          sliderField,
        ),
        map.element,
      ),
      figures,
    ),
    zones,
    stepsCard(job, noun, showStep),
    ...job.notes.map((text) => notice("neutral", text)),
  ];
}
