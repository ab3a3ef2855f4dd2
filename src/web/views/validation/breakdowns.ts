// Where and when the errors arise: by month or lead, by distance to other stations, and by station.

import * as L from "leaflet";
import { networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { currentRoute, remember } from "../../route";
import { badge, card, table } from "../../ui/blocks";
import { chart } from "../../ui/chart";
import { button } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { clockSeconds, fixed, number, percent } from "../../ui/format";
import type { Page } from "../page";
import { caption, columnFormat, meter } from "../reports/parts";
import { alarmPlot, PLOT_HEIGHT } from "./plots";
import type { Validation } from "./words";

type Group = Schema["Table_GroupScores"]["rows"][number];
type Site = { station: string; lon: number; lat: number };

const WORST_STATIONS = 8;
const REASONS: Record<Schema["Disagreement"], string> = {
  reads_high: "Reads high",
  reads_low: "Reads low",
  erratic: "Erratic",
};

export async function breakdowns(
  { api }: Page,
  validation: Validation,
  scores: Schema["ModelScores"],
): Promise<Child> {
  const isForecast = validation.request.scheme.kind === "forecast";
  const groups = (by: string) => api.rows<Group>(`/v1/validations/${validation.id}/scores`, { by });
  const [stations, times, sites] = await Promise.all([
    groups("station"),
    groups(isForecast ? "lead" : "month"),
    isForecast ? [] : api.rows<Site>(`${networkPath(validation.request.network)}/stations`),
  ]);
  const own = stations.filter(({ model }) => model === scores.model);
  return [
    el(
      "div",
      { class: "columns thirds" },
      card("Alarms", alarmPlot(validation, scores)),
      card(isForecast ? "Error by lead" : "Error by month", timePlot(validation, times, isForecast)),
      !isForecast && card("Error by distance", distancePlot(validation, own, sites)),
    ),
    stationTable(validation, own),
  ];
}

function timePlot({ ranking, unit }: Validation, groups: Group[], byLead: boolean): Child {
  const place = ({ lead, month }: Group): number =>
    byLead ? (lead ?? 0) : clockSeconds(`${month?.slice(0, 7)}-01`);
  const x = [...new Set(groups.map(place))].sort((a, b) => a - b);
  const series = ranking.map((label) => {
    const own = new Map(groups.filter(({ model }) => model === label).map((row) => [place(row), row.crps]));
    return { label, values: x.map((at) => own.get(at) ?? null), kind: "line+points" as const };
  });
  const margin = byLead ? 0.5 : 12 * 86400;
  return [
    chart({
      description: `Each model's CRPS by ${byLead ? "lead" : "month"}`,
      x,
      time: !byLead,
      series,
      xLabel: byLead ? "Steps ahead" : undefined,
      yLabel: `CRPS (${unit})`,
      xRange: [(x[0] ?? 0) - margin, (x.at(-1) ?? 0) + margin],
      yRange: [0, null],
      height: PLOT_HEIGHT,
      adjust: ({ axes }) => {
        if (byLead && axes?.[0]) axes[0].incrs = [1, 2, 3, 6, 12, 24, 48, 96];
      },
    }),
    caption("All models, lower being better. An advantage that holds throughout is the more convincing."),
  ];
}

function distancePlot({ folds, unit, request }: Validation, stations: Group[], sites: Site[]): Child {
  const places = new Map(sites.map(({ station, lon, lat }) => [station, L.latLng(lat, lon)]));
  // Under `holdout`, the report does not name the stations that the models learnt from.
  const known = request.scheme.kind === "holdout" ? [...places.keys()] : folds.flat();
  const foldOf = new Map(folds.flatMap((fold, index) => fold.map((name) => [name, index])));
  const points = stations
    .map(({ station, rmse }) => {
      const here = places.get(station ?? "");
      let metres = Number.POSITIVE_INFINITY;
      for (const name of known) {
        const other = places.get(name);
        if (!here || !other || foldOf.get(name) === foldOf.get(station ?? "")) continue;
        metres = Math.min(metres, here.distanceTo(other));
      }
      return { km: metres / 1000, rmse };
    })
    .filter(({ km }) => Number.isFinite(km))
    .sort((a, b) => a.km - b.km);
  return [
    chart({
      description: "Each station's RMSE against its distance from the nearest station not held out with it",
      x: points.map(({ km }) => km),
      series: [{ label: "Station", values: points.map(({ rmse }) => rmse), kind: "points" }],
      xLabel: "To the nearest other station (km)",
      yLabel: `RMSE (${unit})`,
      xRange: [0, 1.05 * (points.at(-1)?.km || 1)],
      yRange: [0, null],
      height: PLOT_HEIGHT,
    }),
    caption(
      "Stations held out together do not count as neighbours. A rise shows what gaps in the network cost.",
    ),
  ];
}

function stationTable({ unit }: Validation, stations: Group[]): HTMLElement {
  const rows = stations.toSorted((a, b) => b.rmse - a.rmse);
  const worst = rows[0]?.rmse ?? 1;
  const error = columnFormat(worst);
  const body = el("div", {});
  let showsAll = currentRoute().params.get("stations") === "all";
  const toggle = button("", () => {
    showsAll = !showsAll;
    remember({ stations: showsAll ? "all" : null });
    draw();
  });
  const draw = (): void => {
    fill(toggle, showsAll ? "Show the hardest only" : `Show all ${rows.length} stations`);
    const list = table<Group>(
      [
        { title: "Station", cell: ({ station }) => station },
        { title: `RMSE (${unit})`, cell: ({ rmse }) => meter(rmse / worst, error(rmse)) },
        { title: "Bias", cell: ({ bias }) => error(bias), numeric: true },
        { title: "CRPS", cell: ({ crps }) => error(crps), numeric: true },
        { title: "95% coverage", cell: ({ coverage_95 }) => percent(coverage_95), numeric: true },
        { title: "Readings", cell: ({ n }) => number(n), numeric: true },
      ],
      showsAll ? rows : rows.slice(0, WORST_STATIONS),
    );
    fill(body, list);
  };
  draw();
  return card(
    "Stations, hardest to predict first",
    body,
    rows.length > WORST_STATIONS && el("div", {}, toggle),
  );
}

export function suspects({ suspect_stations, unit, ranking }: Validation): HTMLElement | null {
  if (!suspect_stations) return null;
  if (suspect_stations.length === 0) {
    return card("Stations to check", el("p", {}, "No held-out station stands out from the others."));
  }
  return card(
    "Stations to check",
    table(
      [
        { title: "Station", cell: ({ station }) => station },
        { title: "Finding", cell: ({ reason }) => badge(REASONS[reason], "warn") },
        { title: `Reading minus prediction (${unit})`, cell: ({ offset }) => number(offset), numeric: true },
        { title: "Scatter", cell: ({ scatter }) => number(scatter), numeric: true },
        { title: "Robust z", cell: ({ z }) => fixed(z), numeric: true },
      ],
      suspect_stations,
    ),
    caption(
      `These disagree with ${ranking[0]} far more than the others do. The cause may be a faulty monitor, a wrong position or a real local source.`,
    ),
  );
}
