// The service's colour scales: a value's colour, and the legend that explains it.

import { el } from "../ui/dom";
import { number } from "../ui/format";

/** Stops are equally spaced along the bar. Stops with labels are categories, and do not blend. */
export interface Legend {
  title: string;
  unit?: string | null;
  stops: { value: number; colour: string; label?: string | null }[];
}

export type Rgb = readonly [number, number, number];

const SHADES = 512;
const MOST_TICKS = 7;

function isCategorical(legend: Legend): boolean {
  return legend.stops.some((stop) => stop.label);
}

function rgbOf(colour: string): Rgb {
  const packed = Number.parseInt(colour.slice(1), 16);
  return [packed >> 16, (packed >> 8) & 255, packed & 255];
}

/** The index of the last stop below a value, or of the first stop. */
export function stopBelow({ stops }: Legend, value: number): number {
  let index = 0;
  while (value > (stops[index + 1]?.value ?? Number.POSITIVE_INFINITY)) index++;
  return index;
}

/** A function from value to colour, quick enough to call for every pixel. */
export function colourScale(legend: Legend): (value: number) => Rgb {
  const { stops } = legend;
  const colours = stops.map(({ colour }) => rgbOf(colour));
  const black: Rgb = [0, 0, 0];
  if (isCategorical(legend)) return (value) => colours[stopBelow(legend, value)] ?? black;
  const shadesPerStop = Math.ceil(SHADES / stops.length);
  const shades = colours.flatMap((from, index) =>
    Array.from({ length: shadesPerStop }, (_, shade): Rgb => {
      const to = colours[index + 1] ?? from;
      const mix = (channel: 0 | 1 | 2): number =>
        Math.round(from[channel] + ((to[channel] - from[channel]) * shade) / shadesPerStop);
      return [mix(0), mix(1), mix(2)];
    }),
  );
  return (value) => {
    const index = stopBelow(legend, value);
    const from = stops[index]?.value ?? 0;
    const to = stops[index + 1]?.value ?? from;
    const share = to > from ? Math.max(0, (value - from) / (to - from)) : 0;
    return shades[Math.round((index + share) * shadesPerStop)] ?? black;
  };
}

/** The same colours, spread evenly from `low` to `high`. */
export function rescaled(legend: Legend, title: string, unit: string, low: number, high: number): Legend {
  const gap = (high - low) / (legend.stops.length - 1);
  return {
    title,
    unit,
    stops: legend.stops.map(({ colour }, index) => ({ colour, value: low + index * gap })),
  };
}

export function legendElement(legend: Legend, format: (value: number) => string = number): HTMLElement {
  const title = el(
    "div",
    { class: "legend-title" },
    legend.title,
    legend.unit && el("span", {}, legend.unit),
  );
  return el("div", { class: "legend" }, title, (isCategorical(legend) ? categories : ramp)(legend, format));
}

function categories({ stops }: Legend, format: (value: number) => string): HTMLElement[] {
  return stops.map(({ value, colour, label }, index) => {
    const next = stops[index + 1];
    return el(
      "div",
      { class: "legend-category" },
      el("i", { style: { background: colour } }),
      label,
      el("span", {}, next ? `${format(value)}–${format(next.value)}` : `above ${format(value)}`),
    );
  });
}

function ramp({ stops }: Legend, format: (value: number) => string): HTMLElement[] {
  const gaps = stops.length - 1;
  let stride = Math.ceil(gaps / MOST_TICKS) || 1;
  while (gaps % stride !== 0) stride++;
  const ticks = stops.filter((_, index) => index % stride === 0);
  const background = `linear-gradient(to right, ${stops.map(({ colour }) => colour).join(", ")})`;
  return [
    el("div", { class: "legend-bar", style: { background } }),
    el(
      "div",
      { class: "legend-ticks" },
      ticks.map(({ value }) => el("span", {}, format(value))),
    ),
  ];
}
