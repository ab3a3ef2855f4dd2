// The user's choices on the map, read from the address and written back to it.

import type { Query } from "../../api/query";
import type { Place, Source } from "./source";

export const LAYERS = [
  { value: "mean", label: "Mean" },
  { value: "sd", label: "Uncertainty" },
  { value: "p_exceed", label: "Exceedance" },
  { value: "category", label: "Index" },
] as const;

export interface State {
  layer: (typeof LAYERS)[number]["value"];
  /** A position on the timeline. */
  step: number;
  threshold: number | null;
  index: string | null;
  place: Place | null;
}

export type Update = (change: Partial<State>) => Promise<void>;

/** A list such as "13.4,52.5", or nothing unless it is all numbers. */
export function numbersIn(text: string | null): number[] {
  const numbers = text ? text.split(",").map(Number) : [];
  return numbers.every(Number.isFinite) ? numbers : [];
}

export function layersOf(source: Source): (typeof LAYERS)[number][] {
  return LAYERS.filter(({ value }) => value !== "category" || source.indices.length > 0);
}

export function readState(params: URLSearchParams, source: Source): State {
  const { timeline, limits, indices, stations } = source;
  const step = timeline.indexOf(params.get("time") ?? "");
  const [lon, lat] = numbersIn(params.get("at"));
  const point = lon !== undefined && lat !== undefined && Math.abs(lat) <= 90 ? { lon, lat } : null;

  const index = indices.find(({ name }) => name === params.get("index")) ?? indices[0];
  return {
    layer: layersOf(source).find(({ value }) => value === params.get("layer"))?.value ?? "mean",
    step: Number.isNaN(step) ? timeline.lastObserved : timeline.clamp(step),
    threshold: numbersIn(params.get("limit"))[0] ?? limits[0]?.level ?? null,
    index: index?.name ?? null,
    place: stations.find(({ station }) => station === params.get("station")) ?? point,
  };
}

export function stateParams({ layer, step, threshold, index, place }: State, { timeline }: Source): Query {
  return {
    time: timeline.time(step),
    layer,
    limit: threshold,
    index: layer === "category" ? index : null,
    station: place?.station,
    at: place && !place.station ? `${place.lon},${place.lat}` : null,
  };
}
