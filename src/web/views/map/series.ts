// One place's predictions and readings over time, and the charts of them.

import type uPlot from "uplot";
import type { Api } from "../../api/client";
import type { Schema } from "../../api/types";
import { type Band, chart, PALETTE, type Series } from "../../ui/chart";
import { token } from "../../ui/dom";
import { clockSeconds } from "../../ui/format";
import { readingsOf } from "./frames";
import { ESTIMATE_COVARIATES, type Place, type Source } from "./source";

/** By position on the timeline. */
type Predictions = Map<number, Schema["Prediction"]>;

export interface History {
  predictions: Predictions;
  /** The forecast's inner intervals. */
  fan: { label: string; predictions: Predictions }[];
  readings: Map<number, number>;
  threshold: number | null;
  notes: string[];
}

const FAN_LEVELS = [0.8, 0.5];
const [, FORECAST_COLOUR] = PALETTE;

/** The forecast, and twice as many steps before it. */
export function forecastSteps({ timeline }: Source): number[] {
  return timeline.around(timeline.last, 3 * (timeline.last - timeline.lastObserved));
}

export async function loadHistory(
  api: Api,
  source: Source,
  { station, lon, lat }: Place,
  steps: number[],
  threshold: number | null,
): Promise<History> {
  const { timeline, path } = source;
  const notes = new Set<string>();
  const predict = async (wanted: number[], level?: number): Promise<Predictions> => {
    const targets = wanted.map((step) => ({
      ...(station ? { station } : { lon, lat }),
      time: timeline.time(step),
    }));
    const query = { threshold, level, ...ESTIMATE_COVARIATES };
    const reply = await api.post<Schema["FitTable_Prediction"]>(`${path}/predict`, targets, query);
    for (const note of reply.notes) notes.add(note);
    return new Map(reply.rows.map((row) => [timeline.indexOf(row.time), row]));
  };
  const measured = (run: number[]): Promise<Schema["ReadingRow"][]> =>
    readingsOf(api, source, {
      station,
      from: timeline.time(run[0] ?? 0),
      to: timeline.time(run.at(-1) ?? 0),
    });
  const recent = forecastSteps(source);
  const ahead = recent.filter((step) => step > timeline.lastObserved);
  const [predictions, fan, rows] = await Promise.all([
    predict([...new Set([...steps, ...recent])]),
    Promise.all(
      FAN_LEVELS.map(async (level) => ({
        label: `${100 * level}%`,
        predictions: await predict(ahead, level),
      })),
    ),
    Promise.all(station ? [measured(steps), measured(recent)] : []),
  ]);
  const readings = new Map(rows.flat().map(({ time, value }) => [timeline.indexOf(time), value]));
  return { predictions, fan, readings, threshold, notes: [...notes] };
}

/** Draws consecutive steps, with a mark at the one that the map shows. */
export function historyChart(source: Source, history: History, steps: number[], marked: number): HTMLElement {
  const { timeline, fit } = source;
  const { predictions, fan, readings, threshold } = history;
  const accent = token("--accent");
  const isPast = (step: number): boolean => step <= timeline.lastObserved;
  // The fan opens from the last step with data.
  const isAhead = (step: number): boolean => step >= timeline.lastObserved;
  const column = (from: Predictions, name: "mean" | "lower" | "upper", shown: (step: number) => boolean) =>
    steps.map((step) =>
      shown(step) ? (from.get(step)?.[name] ?? predictions.get(step)?.mean ?? null) : null,
    );
  const band = (label: string, from: Predictions, shown: typeof isPast, colour: string): Band => ({
    label,
    colour,
    lower: column(from, "lower", shown),
    upper: column(from, "upper", shown),
  });

  const series: Series[] = [{ label: "Mean", values: column(predictions, "mean", isPast), colour: accent }];
  const bands = [band("95%", predictions, isPast, accent)];
  if (!steps.every(isPast)) {
    series.push({ label: "Forecast", values: column(predictions, "mean", isAhead), colour: FORECAST_COLOUR });
    for (const { label, predictions: from } of [{ label: "95%", predictions }, ...fan]) {
      bands.push(band(label, from, isAhead, FORECAST_COLOUR));
    }
  }
  if (readings.size > 0) {
    const values = steps.map((step) => readings.get(step) ?? null);
    series.push({
      label: "Readings",
      values,
      kind: "points",
      colour: token("--ink"),
      size: steps.length > 150 ? 2.5 : 4,
    });
  }
  if (threshold !== null) {
    series.push({
      label: "Limit",
      values: steps.map(() => threshold),
      kind: "dashed",
      colour: token("--bad"),
      width: 1,
    });
  }

  const seconds = (step: number): number => clockSeconds(timeline.time(step));
  const mark = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    const x = plot.valToPos(seconds(marked), "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width) return;
    ctx.fillStyle = `${token("--ink")}66`;
    ctx.fillRect(x - devicePixelRatio / 2, bbox.top, devicePixelRatio, bbox.height);
  };
  const isNegative = [...readings.values(), ...bands.flatMap(({ lower }) => lower)].some(
    (low) => (low ?? 0) < 0,
  );
  return chart({
    description: `Predictions from ${timeline.label(steps[0] ?? 0)} to ${timeline.label(steps.at(-1) ?? 0)}`,
    x: steps.map(seconds),
    time: true,
    series,
    bands,
    yLabel: fit.unit,
    yRange: [isNegative ? null : 0, null],
    height: 200,
    adjust: (options) => {
      options.hooks = { ...options.hooks, draw: [mark] };
    },
  });
}
