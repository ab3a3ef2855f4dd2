// What lies under and over a field: built-in coastlines and borders, and the configured base map.

import type { MultiPolygon, Position } from "geojson";
import * as L from "leaflet";
import { merge, mesh } from "topojson-client";
import type * as Topo from "topojson-specification";
import { Api } from "../api/client";
import { el, token } from "../ui/dom";
import { turnedTo } from "./grid";

type Countries = Topo.Topology<{ countries: Topo.GeometryCollection }>;

interface BaseMap {
  url?: string | null;
  attribution: string;
}

const ANTARCTICA = "010";
let sources: Promise<{ baseMap: BaseMap; land: MultiPolygon; lines: Position[][] }> | undefined;

/** Keeps a line that crosses the antimeridian from jumping across the world. */
function unwrapped(line: Position[]): Position[] {
  let previous = line[0]?.[0] ?? 0;
  return line.map(([lon = 0, lat = 0]) => {
    previous = turnedTo(previous, lon);
    return [previous, lat];
  });
}

async function load(): NonNullable<typeof sources> {
  const api = new Api(new AbortController().signal);
  const [baseMap, world] = await Promise.all([
    api.get<BaseMap>("/v1/basemap"),
    api.get<Countries>("/assets/countries.json"),
  ]);
  const { countries } = world.objects;
  // Its ring runs round the pole, which Mercator cannot close.
  const fillable = countries.geometries.filter(({ id }) => id !== ANTARCTICA);
  const land = merge(world, fillable as Topo.MultiPolygon[]);
  land.coordinates = land.coordinates.map((rings) => rings.map(unwrapped));
  return { baseMap, land, lines: mesh(world, countries).coordinates.map(unwrapped) };
}

export async function addBase(map: L.Map, signal: AbortSignal): Promise<void> {
  sources ??= load();
  const { baseMap, land, lines } = await sources.catch((error: unknown) => {
    sources = undefined;
    throw error;
  });
  if (signal.aborted) return;
  if (baseMap.url) {
    // Leaflet reads an attribution as markup, so it is given the text escaped.
    const attribution = el("span", {}, baseMap.attribution).outerHTML;
    L.tileLayer(baseMap.url, { attribution }).addTo(map);
    map.getContainer().classList.add("has-base-map");
    return;
  }
  map.attributionControl.addAttribution("Natural Earth");
  const drawnIn = (pane: string): L.PolylineOptions => ({
    renderer: L.svg({ pane, padding: 0.5 }),
    interactive: false,
  });
  L.polygon(L.GeoJSON.coordsToLatLngs(land.coordinates, 2), {
    ...drawnIn("tilePane"),
    stroke: false,
    fillColor: token("--land"),
    fillOpacity: 1,
  }).addTo(map);
  const borders = L.GeoJSON.coordsToLatLngs(lines, 1);
  const above = drawnIn("borders");
  // A pale casing keeps the line visible on the dark end of a scale.
  L.polyline(borders, { ...above, color: "#fff", weight: 2.4, opacity: 0.6 }).addTo(map);
  L.polyline(borders, { ...above, color: token("--ink"), weight: 0.9, opacity: 0.75 }).addTo(map);
}
