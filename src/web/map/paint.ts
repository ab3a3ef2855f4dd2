// Paints a longitude and latitude grid onto a canvas in Web Mercator.

import * as L from "leaflet";
import { type Axes, type Box, type Cells, cellPosition, interpolator } from "./grid";
import { colourScale, type Legend } from "./legend";

export interface Field extends Axes {
  values: Cells;
  legend: Legend;
  /** From 0 to 1 per cell: how strongly it is hatched as uncertain. */
  doubt?: Cells;
}

const HATCH_PERIOD = 7;
const HATCH_WIDTH = 2;

/** Fills the canvas, which covers `box`. Values are interpolated before they are coloured. */
export function paint(canvas: HTMLCanvasElement, field: Field, [west, south, east, north]: Box): void {
  const { width, height } = canvas;
  const mercator = L.Projection.SphericalMercator;
  const top = mercator.project(L.latLng(north, west)).y;
  const bottom = mercator.project(L.latLng(south, west)).y;
  const columns = Float64Array.from({ length: width }, (_, x) =>
    cellPosition(field.lon, west + ((x + 0.5) / width) * (east - west)),
  );
  const valueAt = interpolator(field.values);
  const doubtAt = field.doubt && interpolator(field.doubt);
  const colourOf = colourScale(field.legend);
  const image = new ImageData(width, height);
  const pixels = image.data;
  for (let y = 0; y < height; y++) {
    const { lat } = mercator.unproject(L.point(0, top + ((y + 0.5) / height) * (bottom - top)));
    const row = cellPosition(field.lat, lat);
    for (let x = 0; x < width; x++) {
      const column = columns[x] ?? 0;
      const value = valueAt(column, row);
      if (Number.isNaN(value)) continue;
      const colour = colourOf(value);
      // Between the hatch's lines the colour stays true to the legend.
      const veil = doubtAt && (x + y) % HATCH_PERIOD < HATCH_WIDTH ? doubtAt(column, row) : 0;
      const offset = 4 * (y * width + x);
      pixels[offset] = colour[0];
      pixels[offset + 1] = colour[1];
      pixels[offset + 2] = colour[2];
      pixels[offset + 3] = 255 * (1 - veil);
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
