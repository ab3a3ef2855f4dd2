// A field on a regular longitude and latitude grid, and its value between cell centres.

/** West, south, east, north. */
export type Box = [number, number, number, number];

/** Rows from south to north, as the API sends them. */
export type Cells = readonly (readonly (number | null)[])[];

export interface Axes {
  lon: readonly number[];
  lat: readonly number[];
}

function spacing(centres: readonly number[]): number {
  return ((centres.at(-1) ?? 0) - (centres[0] ?? 0)) / (centres.length - 1);
}

/** The outer edges of the cells. An axis of one cell borrows the other's spacing. */
export function extent({ lon, lat }: Axes): Box {
  const halfWidth = (spacing(lon) || spacing(lat) || 0.1) / 2;
  const halfHeight = spacing(lat) / 2 || halfWidth;
  const [west = 0, south = 0, east = 0, north = 0] = [lon[0], lat[0], lon.at(-1), lat.at(-1)];
  return [west - halfWidth, south - halfHeight, east + halfWidth, north + halfHeight];
}

/** The turn of a longitude that lies nearest to `middle`, and so may be past ±180°. */
export function turnedTo(middle: number, lon: number): number {
  return lon + 360 * Math.round((middle - lon) / 360);
}

/** Axes whose longitudes keep rising across the 180th meridian, where the API's start again. */
export function unbroken({ lon, lat }: Axes): Axes {
  return { lon: lon.map((centre) => (centre < (lon[0] ?? 0) ? centre + 360 : centre)), lat };
}

export function overlap(a: Box, b: Box): Box | null {
  const box: Box = [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  return box[0] < box[2] && box[1] < box[3] ? box : null;
}

/** Where a coordinate falls along an axis, counted in cells and kept between the outer centres. */
export function cellPosition(centres: readonly number[], coordinate: number): number {
  const position = (coordinate - (centres[0] ?? 0)) / spacing(centres) || 0;
  return Math.min(Math.max(position, 0), centres.length - 1);
}

/** Bilinear interpolation at cell positions. Beside a missing cell it takes the nearest, which may be NaN. */
export function interpolator(cells: Cells): (column: number, row: number) => number {
  const width = cells[0]?.length ?? 0;
  const flat = new Float64Array(width * cells.length);
  for (const [row, values] of cells.entries()) {
    flat.set(
      values.map((value) => value ?? Number.NaN),
      row * width,
    );
  }
  const at = (index: number): number => flat[index] ?? Number.NaN;
  return (column, row) => {
    const across = column - Math.floor(column);
    const up = row - Math.floor(row);
    const below = Math.floor(row) * width + Math.floor(column);
    const above = up > 0 ? below + width : below;
    const right = across > 0 ? 1 : 0;
    const south = at(below) + across * (at(below + right) - at(below));
    const north = at(above) + across * (at(above + right) - at(above));
    const value = south + up * (north - south);
    return Number.isNaN(value) ? at(Math.round(row) * width + Math.round(column)) : value;
  };
}

/** The value of the cell that holds a position, or null outside the grid. */
export function valueAt(axes: Axes, cells: Cells, lon: number, lat: number): number | null {
  const [west, south, east, north] = extent(axes);
  if (lon < west || lon > east || lat < south || lat > north) return null;
  return cells[Math.round(cellPosition(axes.lat, lat))]?.[Math.round(cellPosition(axes.lon, lon))] ?? null;
}

/** A longitude as the API takes it. */
export function onEarth(lon: number): number {
  return Math.abs(lon) > 180 ? turnedTo(0, lon) : lon;
}
