// An exceedance's figures over many places: area, people, zones, and each step's joint probability.

import type { Api } from "../../api/client";
import type { Schema } from "../../api/types";
import { badge, type Column, card, stat, table } from "../../ui/blocks";
import { chart } from "../../ui/chart";
import { button } from "../../ui/controls";
import { type Child, el } from "../../ui/dom";
import { clockSeconds, number, percent, probability, timeLabel } from "../../ui/format";
import { actionButton } from "../reports/jobs";
import { caption, meter, periodLabel, withInterval } from "../reports/parts";
import { type Exceedance, type Outcome, zoneIn } from "./words";

type Zone = Schema["ZoneReport"];

const WORST_STEPS = 5;
const NOISE =
  "Figures over many cells leave out a single reading's noise, which the map includes by default.";

/** Areas and head counts are simulated, so they get three digits and no more. */
function rounded(value: number): string {
  return number(Number(value.toPrecision(3)));
}

/** The median is shown, because a rare event's mean can lie outside its interval. */
function spread(figure?: Schema["Spread"] | null): Child {
  return figure ? withInterval(rounded(figure.median), rounded(figure.lower), rounded(figure.upper)) : "–";
}

function jointFigures({ request, overall }: Exceedance, joint: Schema["Joint"]): Child {
  const critical = percent(request.critical_probability);
  return [
    stat(
      `Cells with a chance of ${critical} or more`,
      `${number(joint.cells_flagged)} of ${number(overall.cells)}`,
      joint.cells_flagged > 0 && `Chance of all those at once: ${probability(joint.p_joint)}`,
    ),
    stat(`Affected all at once, with ${critical} certainty`, `${rounded(joint.region.area_km2)} km²`),
  ];
}

export function stepFigures(job: Exceedance, step: Schema["StepReport"], level: string): HTMLElement {
  return card(`Above ${level} on ${timeLabel(step.time)}`, jointFigures(job, step), caption(NOISE));
}

export function outcomeFigures(job: Exceedance, maps: Schema["PeriodMaps"], outcome: Outcome): HTMLElement {
  const exposed = outcome.inZone(job.overall);
  const whole = zoneIn(job.overall, maps.period);
  const figure = (label: string, value: Schema["Spread"] | null | undefined, unit: string): Child =>
    value &&
    stat(
      label,
      `${rounded(value.median)} ${unit}`,
      `${percent(job.request.level)} interval: ${rounded(value.lower)} to ${rounded(value.upper)}`,
    );
  return card(
    outcome.label,
    caption(
      periodLabel(maps.from, maps.to),
      `, over the ${rounded(job.overall.area_km2)} km² mapped. Figures with intervals are medians.`,
    ),
    exposed && [
      stat("Chance that it happens somewhere", probability(exposed.p_anywhere)),
      figure("Area where it happens", exposed.area_km2, "km²"),
      figure("People living there", exposed.population, ""),
    ],
    outcome.joint && jointFigures(job, outcome.joint),
    figure("Mean over the area", whole.area_weighted_mean, job.unit),
    figure("Mean that people breathe", whole.population_weighted_mean, job.unit),
  );
}

export function zoneTable(api: Api, job: Exceedance, maps: Schema["PeriodMaps"], outcome: Outcome): Child {
  const share = (zone: Zone): number => (outcome.inZone(zone)?.area_km2.median ?? 0) / (zone.area_km2 || 1);
  const zones = (job.zones ?? []).toSorted((a, b) => share(b) - share(a));
  const figure = (title: string, cell: (zone: Zone) => Child): Column<Zone> => ({
    title,
    cell: (zone) => (zone.cells > 0 ? cell(zone) : "–"),
    numeric: true,
  });
  const people = [
    figure("People affected", (zone) => spread(outcome.inZone(zone)?.population)),
    figure("Mean by population", (zone) => spread(zoneIn(zone, maps.period).population_weighted_mean)),
  ];
  const download = actionButton("Zones as GeoJSON", () =>
    api.download(`/v1/exceedances/${job.id}/zones`, { period: maps.period }, "zones.geojson"),
  );
  return card(
    null,
    el("div", { class: "report-bar" }, el("h2", {}, "Zones"), download),
    table(
      [
        { title: "Zone", cell: (zone) => [zone.zone, " ", zone.clipped && badge("partly outside", "warn")] },
        {
          title: "Share of its area",
          cell: (zone) => zone.cells > 0 && meter(share(zone), percent(share(zone))),
        },
        figure("Somewhere", (zone) => probability(outcome.inZone(zone)?.p_anywhere)),
        figure("Everywhere", (zone) => probability(outcome.inZone(zone)?.p_everywhere)),
        figure("Area affected (km²)", (zone) => spread(outcome.inZone(zone)?.area_km2)),
        figure(`Mean (${job.unit})`, (zone) => spread(zoneIn(zone, maps.period).area_weighted_mean)),
        ...(typeof job.overall.population === "number" ? people : []),
      ],
      zones,
    ),
    caption(
      `${outcome.label}, ${periodLabel(maps.from, maps.to)}. Figures are medians, with ${percent(job.request.level)} intervals.`,
    ),
  );
}

export function stepsCard(job: Exceedance, noun: string, showStep: (index: number) => void): HTMLElement {
  const { steps, overall } = job;
  const critical = percent(job.request.critical_probability);
  const title = `${noun.charAt(0).toUpperCase()}${noun.slice(1)} by ${noun}`;
  const worst = steps
    .filter(({ cells_flagged }) => cells_flagged > 0)
    .sort((a, b) => b.cells_flagged - a.cells_flagged)
    .slice(0, WORST_STEPS);
  if (worst.length === 0) {
    return card(
      title,
      el("p", {}, `In no ${noun} does any cell exceed with a chance of ${critical} or more.`),
    );
  }
  const ofMap = (cells: number): number => (100 * cells) / overall.cells;
  const x = steps.map(({ time }) => clockSeconds(time));
  const margin = ((x[1] ?? 0) - (x[0] ?? 0)) / 2;
  return card(
    title,
    chart({
      description: `The share of the map that exceeds in each ${noun}`,
      x,
      time: true,
      series: [
        {
          label: `Cells at ${critical} or more, taken singly`,
          values: steps.map(({ cells_flagged }) => ofMap(cells_flagged)),
          kind: "bars",
          colour: "#e69f00",
        },
        {
          label: `Cells that exceed all at once, with ${critical} certainty`,
          values: steps.map(({ region }) => ofMap(region.cells)),
          kind: "bars",
          colour: "#0072b2",
        },
      ],
      yLabel: "Share of the map (%)",
      xRange: margin > 0 ? [(x[0] ?? 0) - margin, (x.at(-1) ?? 0) + margin] : undefined,
      yRange: [0, null],
      height: 220,
      // No more than a tick per step.
      adjust: ({ axes }) => {
        if (axes?.[0])
          axes[0].space = (_plot, _axis, _from, _to, width) => Math.max(60, (0.9 * width) / x.length);
      },
    }),
    table(
      [
        {
          title: `Worst ${noun}s`,
          cell: (step) => button(timeLabel(step.time), () => showStep(steps.indexOf(step))),
        },
        { title: `Cells at ${critical} or more`, cell: (step) => number(step.cells_flagged), numeric: true },
        { title: "Chance of all at once", cell: ({ p_joint }) => probability(p_joint), numeric: true },
        {
          title: `Area with ${critical} certainty (km²)`,
          cell: ({ region }) => rounded(region.area_km2),
          numeric: true,
        },
      ],
      worst,
    ),
    caption(
      "Choose a date to see its map. Many places that are each likely to exceed are seldom all above at once. ",
      NOISE,
    ),
  );
}
