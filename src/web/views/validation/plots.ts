// The plots that show whether one model's predictions and their uncertainty hold up.

import type uPlot from "uplot";
import type { Api } from "../../api/client";
import type { Schema } from "../../api/types";
import { chart, PALETTE, type Series } from "../../ui/chart";
import { type Child, token } from "../../ui/dom";
import { number, percent } from "../../ui/format";
import { caption } from "../reports/parts";
import { pitReading, rankedScores, type Validation } from "./words";

type Scores = Schema["ModelScores"];
type Predictions = Schema["Table_HeldOutPrediction"];

export const PLOT_HEIGHT = 280;
const MOST_POINTS = 10_000;
const SAMPLE_STRETCHES = 40;

function ideal(label: string, values: number[]): Series {
  return { label, values, kind: "dashed", colour: token("--muted"), width: 1.25 };
}

/** A model's predictions, or evenly spaced stretches of them when there are too many to draw. */
async function predictions(api: Api, validation: Validation, scores: Scores): Promise<Predictions["rows"]> {
  // The table holds the models one after another, best first.
  const ranked = rankedScores(validation);
  const start = ranked.slice(0, ranked.indexOf(scores)).reduce((sum, { n }) => sum + n, 0);
  const stretches = scores.n > MOST_POINTS ? SAMPLE_STRETCHES : 1;
  const pages = Array.from({ length: stretches }, (_, index) =>
    api.get<Predictions>(`/v1/validations/${validation.id}/predictions`, {
      after: start + Math.floor((index * scores.n) / stretches),
      limit: Math.min(scores.n, MOST_POINTS) / stretches,
    }),
  );
  return (await Promise.all(pages)).flatMap(({ rows }) => rows).filter(({ model }) => model === scores.model);
}

export async function scatterPlot(api: Api, validation: Validation, scores: Scores): Promise<Child> {
  const rows = await predictions(api, validation, scores);
  const values = rows.flatMap(({ mean, observed }) => [mean, observed]);
  const range: [number, number] = [Math.min(0, ...values), 1.04 * Math.max(...values)];
  const opacity = Math.min(0.8, Math.max(0.2, 12 / Math.sqrt(rows.length)));
  // A series of uPlot's is one path, whose overlaps would not darken where points crowd.
  const drawPoints = (plot: uPlot): void => {
    const { ctx } = plot;
    ctx.save();
    ctx.globalAlpha = opacity;
    for (const { mean, observed, lower, upper } of rows) {
      ctx.fillStyle = PALETTE[observed < lower || observed > upper ? 1 : 0];
      ctx.beginPath();
      const [x, y] = [plot.valToPos(mean, "x", true), plot.valToPos(observed, "y", true)];
      ctx.arc(x, y, 1.7 * devicePixelRatio, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  };
  const keyOnly = (label: string, colour: string): Series => ({
    label,
    colour,
    kind: "points",
    values: [null, null],
  });
  return [
    chart({
      description: `Observed against predicted values for ${scores.model}`,
      x: range,
      series: [
        keyOnly("Inside its 95% interval", PALETTE[0]),
        keyOnly("Outside", PALETTE[1]),
        ideal("Equal", range),
      ],
      xLabel: `Predicted (${validation.unit})`,
      yLabel: `Observed (${validation.unit})`,
      xRange: range,
      yRange: range,
      height: PLOT_HEIGHT,
      adjust: (options) => {
        options.cursor = { show: false };
        options.hooks = { drawAxes: [drawPoints] };
      },
    }),
    caption(
      "Each dot is a hidden reading. Above the line, the model predicted too little. ",
      rows.length < scores.n && `A sample of ${number(rows.length)} of the ${number(scores.n)} is drawn.`,
    ),
  ];
}

/** Shares that happened against the probabilities stated, both in percent. */
function calibration(description: string, xLabel: string, points: [number, number][]): HTMLElement {
  const x = [0, ...points.map(([stated]) => 100 * stated), 100];
  const values = [null, ...points.map(([, share]) => 100 * share), null];
  return chart({
    description,
    x,
    series: [{ label: "Happened", values, kind: "line+points" }, ideal("Ideal", x)],
    xLabel,
    yLabel: "Share of readings (%)",
    xRange: [0, 100],
    yRange: [0, 100],
    height: PLOT_HEIGHT,
  });
}

export function accuracyPlot({ model, accuracy_plot, accuracy_rmse }: Scores): Child {
  const points = accuracy_plot.map(({ p, share_above }): [number, number] => [p, share_above]);
  return [
    calibration(`Accuracy plot for ${model}`, "Stated chance of exceeding (%)", points),
    caption(
      `A level given a 20% chance should be exceeded 20% of the time. The curve typically strays ${number(100 * accuracy_rmse, 2)} percentage points from the ideal.`,
    ),
  ];
}

export function pitHistogram({ model, pit_histogram, n }: Scores): Child {
  const width = 100 / pit_histogram.length;
  // The empty bars at either end give the even line its full length.
  const x = [-width / 2, ...pit_histogram.map((_, bin) => (bin + 0.5) * width), 100 + width / 2];
  const shares = pit_histogram.map((count) => (100 * count) / n);
  return [
    chart({
      description: `PIT histogram for ${model}`,
      x,
      series: [
        { label: "Readings", values: [null, ...shares, null], kind: "bars" },
        ideal("Ideal", Array(x.length).fill(width)),
      ],
      xLabel: "Percentile within the prediction",
      yLabel: "Share of readings (%)",
      xRange: [0, 100],
      yRange: [0, Math.max(2 * width, 1.1 * Math.max(...shares))],
      height: PLOT_HEIGHT,
    }),
    caption("Flat bars mean honest uncertainty. ", pitReading(pit_histogram)),
  ];
}

export function alarmPlot({ threshold, unit }: Validation, scores: Scores): Child {
  const { model, reliability, hits, misses, false_alarms, hit_rate } = scores;
  const level = `${number(threshold)} ${unit}`;
  const points = reliability
    .filter(({ n }) => n > 0)
    .map(({ predicted, observed }): [number, number] => [predicted, observed]);
  return [
    calibration(`Reliability of alarms for ${model}`, `Stated chance of over ${level} (%)`, points),
    caption(
      hits + misses === 0
        ? `No hidden reading was above ${level}.`
        : `Alarms at a chance of 50% caught ${number(hits)} of the ${number(hits + misses)} readings above ${level} (${percent(hit_rate)}).`,
      ` False alarms: ${number(false_alarms)}.`,
    ),
  ];
}
