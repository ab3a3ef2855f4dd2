// How much less certain each cell is than a place between two neighbouring stations.
//
// The standard deviation grows with the level, so on its own it would mark polluted places and not
// remote ones. It is therefore compared with the one usual at such places at the same level.

import type { Api } from "../../api/client";
import type { Schema } from "../../api/types";
import { type Cells, onEarth } from "../../map/grid";
import { ESTIMATE_COVARIATES, onMap, type Place, type Source } from "./source";

/** Hatching begins at this ratio of standard deviations, and is strongest from the next. */
export const HATCHED_FROM = 1.1;
const HATCHED_FULLY = 1.5;

const STRONGEST_HATCH = 0.85;

const SAMPLED_STATIONS = 80;

export type Doubt = (grid: Schema["Map"]) => Cells;

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Fits sd = a · mean^b, where b is 0 without a transform, ½ under a square root and 1 under a logarithm. */
function usualSpread(rows: Schema["Prediction"][]): (mean: number) => number {
  const floor = 0.1 * average(rows.map(({ mean }) => Math.abs(mean)));
  const level = (mean: number): number => Math.log(Math.max(mean, floor));
  const points = rows.filter(({ sd }) => sd > 0).map(({ mean, sd }) => ({ x: level(mean), y: Math.log(sd) }));
  const centre = { x: average(points.map(({ x }) => x)), y: average(points.map(({ y }) => y)) };
  const covariance = average(points.map(({ x, y }) => (x - centre.x) * (y - centre.y)));
  const slope = covariance / average(points.map(({ x }) => (x - centre.x) ** 2)) || 0;
  const power = Math.min(Math.max(slope, 0), 1);
  return (mean) => Math.exp(centre.y + power * (level(mean) - centre.x));
}

/** The point halfway from a station to the nearest one elsewhere. */
function towardsNeighbour(from: Place, stations: Place[]): Place {
  const distance = ({ lon, lat }: Place): number =>
    Math.hypot((lon - from.lon) * Math.cos((from.lat * Math.PI) / 180), lat - from.lat);
  const [to = from] = stations.filter((one) => distance(one) > 0).sort((a, b) => distance(a) - distance(b));
  return { lon: (from.lon + to.lon) / 2, lat: (from.lat + to.lat) / 2 };
}

/** The yardstick comes from one step, since some models find whole days more variable than others. */
export async function loadDoubt(
  api: Api,
  source: Source,
  time: string,
  readings: Map<string, number>,
): Promise<Doubt> {
  const stations = source.stations.map((station) => ({ ...station, lon: onMap(source, station.lon) }));
  const reporting = stations.filter(({ station }) => readings.has(station));
  if (reporting.length === 0) return (grid) => grid.sd.map((line) => line.map(() => STRONGEST_HATCH));
  const stride = Math.ceil(reporting.length / SAMPLED_STATIONS);
  const targets = reporting
    .filter((_, at) => at % stride === 0)
    .map((station) => towardsNeighbour(station, stations))
    .map(({ lon, lat }) => ({ lon: onEarth(lon), lat, time }));
  const { rows } = await api.post<Schema["Table_Prediction"]>(
    `${source.path}/predict`,
    targets,
    ESTIMATE_COVARIATES,
  );
  const usual = usualSpread(rows);
  return (grid) =>
    grid.sd.map((line, row) =>
      line.map((sd, column) => {
        const ratio = (sd ?? 0) / usual(grid.mean[row]?.[column] ?? 0);
        if (!(ratio > HATCHED_FROM)) return 0;
        return STRONGEST_HATCH * Math.min(1, (ratio - HATCHED_FROM) / (HATCHED_FULLY - HATCHED_FROM));
      }),
    );
}
