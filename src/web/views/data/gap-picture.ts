// A picture with a row per station and a column per step, read by pointer or arrow keys.

import type { Schema } from "../../api/types";
import { el, fill } from "../../ui/dom";
import { percent, timeLabel } from "../../ui/format";

type Coverage = Schema["Coverage"];

const MISSING = [253, 233, 200] as const;
const COVERED = [38, 134, 146] as const;
const LABEL_HEIGHT = 10;
const TALLEST = 1000;
const MOVES: Record<string, [rows: number, steps: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** The mean of some percentages, as a fraction. */
export function completeness(percentages: number[], start = 0, end = percentages.length): number {
  let sum = 0;
  for (let step = start; step < end; step++) sum += percentages[step] ?? 0;
  return sum / (100 * (end - start));
}

export function gapPicture(coverage: Coverage, summary: string): HTMLElement {
  const { rows, times } = coverage;
  const rowHeight = Math.min(20, Math.floor(700 / rows.length) || Math.min(1, TALLEST / rows.length));
  const canvas = el("canvas", {});
  const cursor = el("div", { class: "gap-cursor", hidden: true });
  const readOut = el("div", { class: "gap-read-out floating", role: "status", hidden: true });
  const plot = el(
    "div",
    {
      class: rowHeight >= 5 ? "gap-plot ruled" : "gap-plot",
      role: "application",
      ariaLabel: `${summary}. The arrow keys read it.`,
      tabIndex: 0,
      style: { height: `${rows.length * rowHeight}px`, "--row": `${rowHeight}px` },
    },
    canvas,
    cursor,
    readOut,
  );
  new ResizeObserver(() => {
    if (plot.clientWidth > 0) paint(canvas, coverage, Math.round(plot.clientWidth * devicePixelRatio));
  }).observe(plot);

  let at = { row: 0, step: 0 };
  const point = (row: number, step: number): void => {
    const within = (index: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(index)));
    at = { row: within(row, rows.length), step: within(step, times.length) };
    const { station = "", percent: shares = [] } = rows[at.row] ?? {};
    const share = shares[at.step];
    const across = (at.step + 0.5) / times.length;
    fill(
      readOut,
      el("b", {}, station),
      el("div", {}, `${stepLabel(coverage, at.step)}: ${share ? `${share}% covered` : "no valid reading"}`),
      el("div", { class: "muted" }, `${percent(completeness(shares), 1)} over the period`),
    );
    plot.style.setProperty("--across", `${100 * across}%`);
    plot.style.setProperty("--down", `${at.row * rowHeight}px`);
    cursor.hidden = readOut.hidden = false;
  };
  plot.onpointermove = plot.onpointerdown = ({ clientX, clientY }) => {
    const { left, top, width } = plot.getBoundingClientRect();
    point((clientY - top) / rowHeight, ((clientX - left) / width) * times.length);
  };
  plot.onkeydown = (event) => {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const stride = event.shiftKey ? 10 : 1;
    point(at.row + stride * move[0], at.step + stride * move[1]);
    readOut.scrollIntoView({ block: "nearest" });
  };
  plot.onfocus = () => point(at.row, at.step);
  plot.onblur = () => {
    cursor.hidden = readOut.hidden = true;
  };
  // A finger leaves as soon as it lifts.
  plot.onpointerleave = ({ pointerType }) => {
    cursor.hidden = readOut.hidden = pointerType === "mouse";
  };

  const swatch = (colour: readonly number[], label: string) =>
    el("span", {}, el("i", { class: "bars", style: { color: `rgb(${colour.join()})` } }), label);
  return el(
    "figure",
    { class: "gap-picture" },
    el(
      "figcaption",
      { class: "chart-key" },
      el("b", {}, summary),
      swatch(COVERED, "Readings"),
      swatch(MISSING, "Gap"),
    ),
    timeAxis(coverage),
    stationAxis(coverage, rowHeight),
    plot,
  );
}

/** Where steps outnumber pixels, a pixel shows their mean, so that no gap drops out. */
function paint(canvas: HTMLCanvasElement, { rows, times }: Coverage, pixels: number): void {
  const image = new ImageData(Math.min(times.length, pixels), rows.length);
  const edge = (column: number): number => Math.floor((column * times.length) / image.width);
  let at = 0;
  for (const row of rows) {
    for (let column = 0; column < image.width; column++) {
      const share = completeness(row.percent, edge(column), edge(column + 1));
      for (const channel of [0, 1, 2] as const) {
        image.data[at++] = MISSING[channel] + share * (COVERED[channel] - MISSING[channel]);
      }
      image.data[at++] = 255;
    }
  }
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.style.imageRendering = rows.length > TALLEST ? "auto" : "pixelated";
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

function stepLabel({ step, times }: Coverage, index: number): string {
  const label = timeLabel(times[index] ?? "");
  if (step === "year") return label.slice(-4);
  return step === "month" ? label.replace(/^1 /, "") : label;
}

function stationAxis({ rows }: Coverage, rowHeight: number): HTMLElement {
  const every = rowHeight >= LABEL_HEIGHT ? 1 : Math.ceil((3 * LABEL_HEIGHT) / rowHeight);
  const labels = rows.map(
    ({ station }, index) =>
      index % every === 0 &&
      el("span", { title: station, style: { top: `${(index + 0.5) * rowHeight}px` } }, station),
  );
  return el("div", { class: "gap-stations" }, labels);
}

/** Ticks at the starts of years, months or days: the longest of which the period has a few. */
function timeAxis(coverage: Coverage): HTMLElement {
  const { times } = coverage;
  const startsOf = (prefix: number): number[] =>
    [...times.keys()].filter(
      (index) => times[index]?.slice(0, prefix) !== times[index - 1]?.slice(0, prefix),
    );
  const starts = [4, 7, 10].map(startsOf).find((found) => found.length >= 4) ?? [...times.keys()];
  const every = Math.ceil(starts.length / 6);
  const ticks = starts
    .filter((index, rank) => rank % every === 0 && index < 0.88 * times.length)
    .map((index) =>
      el(
        "span",
        { style: { left: `${(100 * index) / times.length}%` } },
        stepLabel(coverage, index).replace(", 00:00", ""),
      ),
    );
  return el("div", { class: "gap-times" }, ticks);
}
