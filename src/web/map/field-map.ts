// A Leaflet map that shows one gridded field, with a read-out under the pointer.

import * as L from "leaflet";
import { notice } from "../ui/blocks";
import { type Child, el, fill } from "../ui/dom";
import { messageOf } from "../ui/states";
import { addBase } from "./base";
import { type Box, extent, overlap } from "./grid";
import { type Field, paint } from "./paint";

export function boundsOf([west, south, east, north]: Box): L.LatLngBounds {
  return L.latLngBounds([south, west], [north, east]);
}

export function boxOf(bounds: L.LatLngBounds): Box {
  return [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()];
}

export class FieldMap {
  /** Put this on the page. The map frames its box once the element has a size. */
  readonly element: HTMLElement;
  /** For further layers. Give tooltips an element: Leaflet reads a string as markup. */
  readonly leaflet: L.Map;
  private readonly canvas = el("canvas", { class: "field-canvas" });
  private readonly overlay: L.SVGOverlay;
  private readonly legendSlot = el("div", { class: "map-legend floating" });
  private readonly readOut = el("div", { class: "map-read-out floating", hidden: true });
  private field: Field | null = null;

  constructor(box: Box, signal: AbortSignal, options: L.MapOptions = { scrollWheelZoom: false }) {
    const surface = el("div", { class: "map-surface", role: "application", ariaLabel: "Map" });
    this.element = el("div", { class: "map" }, surface, this.legendSlot, this.readOut);
    const map = L.map(surface, { zoomSnap: 0.25, minZoom: 2, maxZoom: 16, zoomControl: false, ...options });
    this.leaflet = map;
    map.setView(boundsOf(box).getCenter(), 5).attributionControl.setPrefix(false);
    L.control.zoom({ position: "topright" }).addTo(map);
    map.createPane("field").style.zIndex = "300";
    map.createPane("borders").style.zIndex = "350";
    // This overlay positions and animates any element, not only an SVG.
    this.overlay = L.svgOverlay(this.canvas as unknown as SVGElement, boundsOf(box), { pane: "field" });
    map.on("moveend", () => this.repaint());

    let framed = false;
    const observer = new ResizeObserver(() => {
      if (surface.clientWidth === 0) return;
      map.invalidateSize();
      if (framed) return;
      framed = true;
      map.fitBounds(boundsOf(box), { animate: false, padding: [12, 12] }).fire("framed");
    });
    observer.observe(surface);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      // A zoom animation ends on a timer, which needs the map still there.
      setTimeout(() => map.remove(), 500);
    });
    addBase(map, signal).catch((error: unknown) => this.setLegend(notice("bad", messageOf(error))));
  }

  show(field: Field | null): void {
    this.field = field;
    this.repaint();
  }

  /** Fills the box in the map's corner. */
  setLegend(...children: Child[]): void {
    fill(this.legendSlot, children);
  }

  /** Shows what `describe` returns beside the pointer. */
  onHover(describe: (lon: number, lat: number) => Child): void {
    this.leaflet.on("mousemove", ({ latlng, containerPoint: { x, y } }) => {
      const description = describe(latlng.lng, latlng.lat);
      fill(this.readOut, description);
      this.readOut.hidden = !description;
      const { offsetWidth, offsetHeight } = this.readOut;
      const left = x + offsetWidth + 28 > this.element.clientWidth ? x - offsetWidth - 14 : x + 14;
      this.readOut.style.translate = `${left}px ${Math.max(4, y - offsetHeight - 10)}px`;
    });
    this.leaflet.on("mouseout movestart", () => {
      this.readOut.hidden = true;
    });
  }

  private repaint(): void {
    const map = this.leaflet;
    const box = this.field && overlap(extent(this.field), boxOf(map.getBounds().pad(0.1)));
    if (!this.field || !box) {
      this.overlay.remove();
      return;
    }
    const bounds = boundsOf(box);
    const size = map.project(bounds.getSouthEast()).subtract(map.project(bounds.getNorthWest()));
    this.canvas.width = Math.max(1, Math.round(size.x));
    this.canvas.height = Math.max(1, Math.round(size.y));
    paint(this.canvas, this.field, box);
    this.overlay.setBounds(bounds).addTo(map);
  }
}
