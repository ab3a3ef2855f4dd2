// A validation's findings in plain words.

import type { Schema } from "../../api/types";
import { percent, timeLabel } from "../../ui/format";
import type { JobOf } from "../reports/jobs";
import { counted } from "../reports/parts";

export type Validation = JobOf<Schema["ValidationRequest"]> & Schema["ValidationReport"];

/** How far the coverage of a 95% interval may stray before the report calls it off. */
const COVERAGE_BOUNDS = [0.92, 0.98] as const;

export function schemeLabel(scheme: Schema["Scheme"]): string {
  switch (scheme.kind) {
    case "leave_one_station_out":
      return "Each station held out in turn";
    case "k_fold":
      return `${scheme.folds} random groups held out in turn`;
    case "spatial_blocks":
      return `${scheme.folds} regions held out in turn`;
    case "holdout":
      return `${counted(scheme.stations.length, "station")} held out`;
    case "forecast":
      return `Forecasts from ${timeLabel(scheme.from)}, up to ${counted(scheme.horizon ?? 1, "step")} ahead`;
  }
}

export function rankedScores({ ranking, scores }: Validation): Schema["ModelScores"][] {
  return scores.toSorted((a, b) => ranking.indexOf(a.model) - ranking.indexOf(b.model));
}

export function intervalVerdict(coverage: number): "too narrow" | "about right" | "too wide" {
  if (coverage < COVERAGE_BOUNDS[0]) return "too narrow";
  return coverage > COVERAGE_BOUNDS[1] ? "too wide" : "about right";
}

/** The headline, and the sentences that back it. */
export function verdict(validation: Validation, best: Schema["ModelScores"]): [string, string] {
  const rivals = rankedScores(validation).slice(1);
  const tests = rivals.map((rival) => ({
    rival,
    test: validation.comparisons.find(
      ({ model, against, score }) => score === "crps" && model === best.model && against === rival.model,
    ),
  }));
  const leads = tests.map(({ rival, test }) => {
    const gap = rival.crps > 0 ? 1 - best.crps / rival.crps : 0;
    const meaning = test?.significant ? "more than chance explains" : "which could be chance";
    const tested = typeof test?.p_value === "number";
    return `${percent(gap, 1)} below that of ${rival.model}, ${tested ? meaning : "with too few data to test"}`;
  });
  const close = tests.filter(({ test }) => !test?.significant).map(({ rival }) => rival.model);
  let headline = `${best.model} predicts best, and its lead is real.`;
  if (rivals.length === 0) headline = `${best.model} is the only model scored.`;
  if (close.length > 0) {
    const others = new Intl.ListFormat("en-GB").format(close);
    headline = `${best.model} scores best, but its lead over ${others} is not proven.`;
  }
  const sentences = [
    leads.length > 0 && `Its error (CRPS) is ${leads.join("; and ")}.`,
    `Its 95% intervals held ${percent(best.coverage_95, 1)} of the hidden readings, so they are ${intervalVerdict(best.coverage_95)}.`,
  ];
  return [headline, sentences.filter(Boolean).join(" ")];
}

/** What a PIT histogram's shape says. Departures of under a quarter count as flat. */
export function pitReading(counts: number[]): string {
  const even = counts.reduce((sum, count) => sum + count, 0) / counts.length;
  if (even < 20) return "There are too few readings to judge its shape.";
  const [low, high] = [(counts[0] ?? 0) / even, (counts.at(-1) ?? 0) / even];
  if (counts.every((count) => Math.abs(count / even - 1) < 0.25)) return "This one is close to flat.";
  if (high - low > 0.5) return "This one leans right: readings are often higher than predicted.";
  if (low - high > 0.5) return "This one leans left: readings are often lower than predicted.";
  if (low + high > 2.3) return "This one is high at the ends: the model is too sure of itself.";
  if (low + high < 1.7) return "This one is low at the ends: the model is more cautious than it need be.";
  return "This one is uneven, though its ends are about right.";
}
