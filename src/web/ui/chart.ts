// Charts that fit their container: lines, points, bars and interval bands over one x axis.

import uPlot from "uplot";
import { el, token } from "./dom";
import { number, timeLabel } from "./format";

type Values = (number | null)[];

export interface Series {
  label: string;
  values: Values;
  kind?: "line" | "dashed" | "points" | "line+points" | "bars";
  /** "#rrggbb". The default is the next of `PALETTE`. */
  colour?: string;
  width?: number;
  /** The diameter of its points. */
  size?: number;
  /** Joins the line across missing values. */
  spanGaps?: boolean;
}

export interface Band {
  label: string;
  lower: Values;
  upper: Values;
  colour?: string;
}

export interface ChartSpec {
  /** What the chart shows, for those who cannot see it. */
  description: string;
  /** Ascending. With `time`, seconds as `clockSeconds` gives them. */
  x: number[];
  time?: boolean;
  series: Series[];
  bands?: Band[];
  xLabel?: string;
  yLabel?: string;
  xRange?: [number, number];
  /** `null` leaves that end to the data. */
  yRange?: [number | null, number | null];
  height?: number;
  legend?: boolean;
  /** Changes uPlot's options before it draws. */
  adjust?: (options: uPlot.Options) => void;
}

/** Okabe and Ito's colours, which stay distinct with colour blindness. */
export const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"] as const;

export function paletteColour(index: number): string {
  return PALETTE[index % PALETTE.length] ?? PALETTE[0];
}

/** The chart is drawn once its element is on the page, and freed when it leaves. */
export function chart(spec: ChartSpec): HTMLElement {
  const height = spec.height ?? 240;
  const frame = el("div", { role: "img", ariaLabel: spec.description, style: { height: `${height}px` } });
  const key = el("figcaption", { class: "chart-key", hidden: spec.legend === false });
  const showValuesAt = fillKey(key, spec);
  let plot: uPlot | undefined;
  const observer = new ResizeObserver(() => {
    const width = frame.clientWidth;
    if (!frame.isConnected) {
      plot?.destroy();
      plot = undefined;
    } else if (plot) plot.setSize({ width, height });
    else if (width > 0) {
      const options = { ...optionsOf(spec), width, height };
      options.hooks = { setCursor: [({ cursor }) => showValuesAt(cursor.idx ?? null)] };
      spec.adjust?.(options);
      const edges = (spec.bands ?? []).flatMap((band) => [band.upper, band.lower]);
      plot = new uPlot(options, [spec.x, ...edges, ...spec.series.map(({ values }) => values)], frame);
    }
  });
  observer.observe(frame);
  return el("figure", { class: "chart" }, frame, key);
}

/** Lists the series, and returns a function that shows their values at an index. */
function fillKey(key: HTMLElement, spec: ChartSpec): (index: number | null) => void {
  const entry = (kind: string, label: string, colour: string, ...columns: Values[]) => {
    const value = el("b", {});
    key.append(el("span", {}, el("i", { class: kind, style: { color: colour } }), label, value));
    return { value, columns };
  };
  const entries = [
    ...spec.series.map(({ kind, label, colour, values }, index) =>
      entry(kind ?? "line", label, colour ?? paletteColour(index), values),
    ),
    ...(spec.bands ?? []).map(({ label, colour, lower, upper }, index) =>
      entry("band", label, colour ?? paletteColour(index), lower, upper),
    ),
  ];
  // Nested bands of one colour add up, and so do their swatches.
  for (const [index, swatch] of key.querySelectorAll<HTMLElement>(".band").entries()) {
    const beneath = spec.bands
      ?.slice(0, index)
      .filter(({ colour }) => colour && colour === spec.bands?.[index]?.colour);
    swatch.style.setProperty("--overlaps", String(1 + (beneath?.length ?? 0)));
  }
  const where = key.appendChild(el("b", {}));
  return (index) => {
    const x = spec.x[index ?? -1];
    where.textContent = x === undefined ? "" : spec.time ? clockLabel(x) : number(x);
    for (const { value, columns } of entries) {
      const shown = columns.flatMap((column) => column[index ?? -1] ?? []);
      value.textContent = shown.map((figure) => number(figure)).join("–");
    }
  };
}

function clockLabel(seconds: number): string {
  return timeLabel(new Date(1000 * seconds).toISOString().replace("T00:00:00.000Z", ""));
}

const TIME_TICKS = [
  [365 * 86400, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [1, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
];

function optionsOf(spec: ChartSpec): uPlot.Options {
  const bands = spec.bands ?? [];
  const font = `12px ${token("--font")}`;
  const axis = (label: string | undefined): uPlot.Axis => ({
    label,
    font,
    labelFont: font,
    labelSize: 20,
    stroke: token("--muted"),
    grid: { stroke: token("--line-soft"), width: 1 },
    ticks: { show: false },
  });
  const edge: uPlot.Series = { stroke: "transparent", points: { show: false } };
  const [low = null, high = null] = spec.yRange ?? [];
  const yRange: uPlot.Range.Function = (_, min, max) => {
    const padded = uPlot.rangeNum(low ?? min ?? 0, high ?? max ?? 1, 0.1, true);
    return [low ?? padded[0], high ?? padded[1]];
  };
  return {
    width: 0,
    height: 0,
    legend: { show: false },
    cursor: { y: false, points: { show: false } },
    tzDate: (seconds) => uPlot.tzDate(new Date(1000 * seconds), "Etc/UTC"),
    scales: {
      x: { time: spec.time ?? false, ...(spec.xRange && { range: spec.xRange }) },
      y: { range: yRange },
    },
    axes: [
      {
        ...axis(spec.xLabel),
        size: spec.time ? 42 : 28,
        space: 60,
        ...(spec.time && { values: TIME_TICKS }),
      },
      { ...axis(spec.yLabel), size: 46 },
    ],
    series: [{}, ...bands.flatMap(() => [{ ...edge }, { ...edge }]), ...spec.series.map(seriesOptions)],
    bands: bands.map(({ colour }, index) => ({
      series: [2 * index + 1, 2 * index + 2],
      fill: `${colour ?? paletteColour(index)}30`,
    })),
  };
}

function seriesOptions(
  { kind = "line", colour, width, size = 5, spanGaps }: Series,
  index: number,
): uPlot.Series {
  const stroke = colour ?? paletteColour(index);
  const points = { show: kind.endsWith("points"), size, fill: stroke, width: 0 };
  const common = { stroke, width: width ?? 1.75, points, spanGaps };
  switch (kind) {
    case "points":
      return { ...common, paths: () => null };
    case "bars":
      return { ...common, width: 0, fill: `${stroke}cc`, paths: uPlot.paths.bars?.({ size: [0.9, 200] }) };
    case "dashed":
      return { ...common, dash: [6, 5] };
    default:
      return common;
  }
}
