// What the map is drawn from: a fit or a live model, with its domain, stations, limits and indices.

import type { Api } from "../../api/client";
import type { Schema } from "../../api/types";
import { type Box, turnedTo } from "../../map/grid";
import type { Legend } from "../../map/legend";
import { moment, pollutantName } from "../../ui/format";
import { Timeline } from "./timeline";

type FitRequest = Schema["DataRequest"] & Schema["ModelSpec"];

/** An entry of the model picker. */
export interface Candidate {
  kind: "fit" | "live";
  id: string;
  label: string;
}

export interface Place {
  lon: number;
  lat: number;
  station?: string | null;
}

export interface Source {
  /** Under which `map`, `predict` and `tilejson` answer. */
  path: string;
  fit: Schema["FinishedFit"];
  request: FitRequest;
  timeline: Timeline;
  domain: Box;
  stations: (Place & { station: string })[];
  limits: { name: string; title: string; level: number }[];
  indices: Schema["NamedIndex"][];
}

export interface TileJson {
  bounds: Box;
  legend: Legend;
}

/** Where a covariate is unknown the service estimates it, and the page shows the note that says so. */
export const ESTIMATE_COVARIATES = { covariates: "interpolate" };

/** Live models in service, then finished fits, newest first. */
export async function candidates(api: Api, network: string): Promise<Candidate[]> {
  const [fits, liveModels] = await Promise.all([
    api.rows<Schema["Job"]>("/v1/fits", { network, status: "succeeded" }),
    api.rows<Schema["LiveSummary"]>("/v1/live"),
  ]);
  const live = liveModels.filter((model) => model.network === network && model.fit);
  return [
    ...live.map(({ name }): Candidate => ({ kind: "live", id: name, label: `Live: ${name}` })),
    ...fits.flatMap(({ id, request, created_at }): Candidate[] => {
      const { pollutant, model } = request as FitRequest;
      // It repeats each station's last reading, and so has no map.
      if (model === "persistence") return [];
      return [{ kind: "fit", id, label: `${pollutantName(pollutant)} · ${model} · ${moment(created_at)}` }];
    }),
  ];
}

export async function openSource(api: Api, { kind, id }: Candidate, zone: string): Promise<Source> {
  const path = `/v1/${kind === "live" ? "live" : "fits"}/${encodeURIComponent(id)}`;
  const live = kind === "live" ? await api.get<Schema["LiveDetails"]>(path) : null;
  const fit = await api.get<Schema["FinishedFit"]>(live ? `/v1/fits/${live.fit}` : path);
  if (fit.status !== "succeeded") throw new Error(`This fit has no map: its status is ${fit.status}.`);
  const request = fit.request as FitRequest;
  const { pollutant, step = "day", completeness = "eu" } = request;
  const [tiles, forecasts, standards, indices] = await Promise.all([
    api.get<TileJson>(`${path}/tilejson`),
    // A forecast without a place has a row for each of the model's own stations.
    api.rows<Source["stations"][number]>(`${path}/forecast`, ESTIMATE_COVARIATES),
    api.rows<Schema["Standard"] & { name: string }>("/v1/standards", { pollutant, unit: fit.unit }),
    api.rows<Schema["NamedIndex"]>("/v1/indices"),
  ]);
  // The fit's averaging rules are the best sign of whose limits and index its user wants first.
  const rank = ({ name }: { name: string }): number =>
    [completeness, "us", "who", ""].findIndex((family) => name.startsWith(family));
  for (const list of [standards, indices]) list.sort((a, b) => rank(a) - rank(b));
  const rates = (scale: Schema["Scale"]): boolean =>
    scale.pollutant === pollutant && !scale.skip && scale.averaging.some((basis) => basis === step);
  return {
    path,
    fit,
    request,
    timeline: new Timeline(step, zone, fit.from, live?.data_through ?? fit.to),
    domain: tiles.bounds,
    stations: forecasts.map(({ station, lon, lat }) => ({ station, lon, lat })),
    limits: standards.flatMap(({ name, title, limits }) => {
      const limit = limits.find((one) => one.pollutant === pollutant && one.averaging === step);
      return limit ? [{ name, title, level: limit.level }] : [];
    }),
    indices: indices.filter(({ scales }) => scales.some(rates)),
  };
}

/** A longitude as the map has it, which runs past 180° where the domain does. */
export function onMap({ domain }: Source, lon: number): number {
  return turnedTo((domain[0] + domain[2]) / 2, lon);
}
