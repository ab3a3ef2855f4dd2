// The map itself: the field, the stations on it, the chosen place and the read-out.

import * as L from "leaflet";
import { boundsOf, boxOf, FieldMap } from "../../map/field-map";
import { type Cells, onEarth, overlap, valueAt } from "../../map/grid";
import { colourScale, stopBelow } from "../../map/legend";
import { type Child, el, token } from "../../ui/dom";
import { number, probability } from "../../ui/format";

import type { Frame, Sight } from "./frames";
import { onMap, type Place, type Source } from "./source";
import type { State } from "./state";

export class Stage {
  readonly map: FieldMap;
  private readonly dots = new Map<string, L.CircleMarker>();
  private readonly ring: L.Marker;
  private hovered: string | null = null;
  private shown: { frame: Frame; state: State } | null = null;

  constructor(
    private readonly source: Source,

    signal: AbortSignal,
    choose: (place: Place) => void,
  ) {
    this.map = new FieldMap(source.domain, signal, {});
    const { leaflet } = this.map;

    for (const place of source.stations) {
      const dot = L.circleMarker(this.latLng(place), { weight: 0, fillOpacity: 0, className: "station" });
      dot.on("click", (event) => {
        L.DomEvent.stopPropagation(event);
        choose(place);
      });
      dot.on("mouseover mouseout", ({ type }) => {
        this.hovered = type === "mouseover" ? place.station : null;
      });
      this.dots.set(place.station, dot.addTo(leaflet));
    }
    const icon = L.divIcon({ className: "chosen-place", iconSize: [24, 24] });
    this.ring = L.marker([0, 0], { icon, interactive: false, keyboard: false });

    const choosePoint = ({ lng, lat }: L.LatLng): void =>
      choose({ lon: Number(onEarth(lng).toFixed(4)), lat: Number(lat.toFixed(4)) });
    leaflet.on("click", ({ latlng }) => choosePoint(latlng));
    const surface = leaflet.getContainer();
    surface.ariaLabel = "Map. The arrow keys move it, and Enter shows the series at its centre.";
    surface.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && target === surface) choosePoint(leaflet.getCenter());
    });
    this.map.onHover((lon, lat) => this.describe(lon, lat));
  }

  sight(): Sight | null {
    const { leaflet } = this.map;
    const box = overlap(this.source.domain, boxOf(leaflet.getBounds().pad(0.1)));
    if (!box) return null;
    const bounds = boundsOf(box);
    const size = leaflet.project(bounds.getSouthEast()).subtract(leaflet.project(bounds.getNorthWest()));
    return { box, width: size.x, height: size.y };
  }

  mark(place: Place | null): void {
    if (place) this.ring.setLatLng(this.latLng(place)).addTo(this.map.leaflet);
    else this.ring.remove();
  }

  /** Leaves no picture of another time or layer standing. */
  clear(): void {
    this.shown = null;
    this.map.show(null);
    for (const dot of this.dots.values()) dot.setStyle(hollow());
  }

  show(frame: Frame, state: State): void {
    this.shown = { frame, state };
    const { grid, legend, readings } = frame;
    const { layer, threshold } = state;
    const values = grid?.[layer === "category" ? "median" : layer];
    const doubt = grid && layer !== "sd" ? frame.doubt(grid) : undefined;
    this.map.show(grid && values ? { lon: grid.lon, lat: grid.lat, values, legend, doubt } : null);

    const radius = this.dots.size > 200 || innerWidth < 600 ? 4.5 : 6;
    const colourOf = colourScale(legend);
    const fillOf = (reading: number): string => {
      if (layer === "sd") return token("--ink");
      return `rgb(${colourOf(layer === "p_exceed" ? Number(reading > (threshold ?? 0)) : reading).join()})`;
    };
    for (const [station, dot] of this.dots) {
      const reading = readings.get(station);
      if (reading === undefined) dot.setStyle(hollow());
      else dot.setStyle({ radius, color: "#fff", weight: 1.5, fillColor: fillOf(reading), fillOpacity: 1 });
    }
  }

  private latLng({ lon, lat }: Place): L.LatLng {
    return L.latLng(lat, onMap(this.source, lon));
  }

  private describe(lon: number, lat: number): Child {
    if (!this.shown) return null;
    const { grid, readings, legend } = this.shown.frame;
    const { unit } = this.source.fit;
    const line = (text: string): HTMLElement => el("div", { class: "muted" }, text);
    if (this.hovered !== null) {
      const reading = readings.get(this.hovered);
      const measured = reading === undefined ? "No reading" : `Measured ${number(reading)} ${unit}`;
      return [el("strong", {}, this.hovered), line(measured)];
    }
    const at = (cells?: Cells | null): number | null =>
      grid && cells ? valueAt(grid, cells, lon, lat) : null;
    if (!grid || at(grid.mean) === null) return null;
    const { layer, threshold } = this.shown.state;
    return [
      el("strong", {}, `${number(at(grid.mean))} ${unit}`),
      layer === "sd" && ` ± ${number(at(grid.sd), 2)}`,
      layer === "category" && ` · ${legend.stops[stopBelow(legend, at(grid.median) ?? 0)]?.label}`,
      line(`95% interval ${number(at(grid.lower))} to ${number(at(grid.upper))}`),
      threshold !== null && line(`${probability(at(grid.p_exceed))} chance above ${number(threshold)}`),
      line(`${number(at(grid.distance_km), 2)} km from a station`),
    ];
  }
}

function hollow(): L.CircleMarkerOptions {
  return { radius: 3, color: "#fff", weight: 1.2, fillOpacity: 0 };
}
