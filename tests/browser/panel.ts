// A small made-up network: a smooth field that rises and falls, with one known gap.

import { randomUUID } from "node:crypto";
import type { Service } from "./service.ts";

/** A station's name that would run if it were ever read as markup. It sorts first. */
export const MARKUP = "<img src=x onerror=alert(1)>";
export const DAYS = 40;
/** The first station misses these days, counted from 0. */
export const GAP = [2, 3, 4];

export const STATIONS = Array.from({ length: 12 }, (_, index) => ({
  name: index === 0 ? MARKUP : `S${String(index).padStart(2, "0")}`,
  lon: 8 + 0.8 * (index % 4) + 0.2 * Math.sin(7 * index),
  lat: 50 + 0.7 * Math.floor(index / 4) + 0.2 * Math.cos(5 * index),
}));
export const READING_COUNT = STATIONS.length * DAYS - GAP.length;

export function stationsCsv(): string {
  return ["station,lon,lat", ...STATIONS.map(({ name, lon, lat }) => `${name},${lon},${lat}`)].join("\n");
}

export function readingsCsv(): string {
  let seed = 1;
  const noise = (): number => {
    seed = (48271 * seed) % 2147483647;
    return seed / 2147483647 - 0.5;
  };
  const rows = ["station,date,PM10 (µg/m³)"];
  for (let day = 0; day < DAYS; day++) {
    const date = new Date(Date.UTC(2024, 0, 1 + day)).toISOString().slice(0, 10);
    const [east, north] = [noise(), noise()];
    for (const { name, lon, lat } of STATIONS) {
      const level =
        3.3 + 0.5 * Math.sin(day / 2) + 0.4 * (east * (lon - 9) + north * (lat - 51)) + 0.3 * noise();
      rows.push(
        `${name},${date},${name === MARKUP && GAP.includes(day) ? "NA" : Math.exp(level).toFixed(1)}`,
      );
    }
  }
  return rows.join("\n");
}

export function networkName(): string {
  return `test-${randomUUID().slice(0, 8)}`;
}

/** Loads the panel through the API, and returns its network's name. */
export async function loadPanel(service: Service, isPublic = false): Promise<string> {
  const name = networkName();
  await service.call("PUT", `networks/${name}`, { time_zone: "Europe/Berlin", public: isPublic });
  await service.call("POST", `networks/${name}/stations`, stationsCsv());
  await service.call("POST", `networks/${name}/readings`, readingsCsv());
  return name;
}
