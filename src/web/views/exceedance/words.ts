// Names for an exceedance's events and a standard's limits.

import type { Schema } from "../../api/types";
import { number } from "../../ui/format";
import { STEPS } from "../fits/fit";
import type { JobOf } from "../reports/jobs";
import { counted } from "../reports/parts";

export type NamedStandard = Schema["Standard"] & { name: string };
export type Exceedance = JobOf<Schema["ExceedanceRequest"]> &
  Schema["ExceedanceResult"] & { fit: string; converged: boolean; zones?: Schema["ZoneReport"][] };

/** Something that may happen at a place over the period. */
export interface Outcome {
  /** The name of its grid in downloads, and in the page's address. */
  layer: string;
  label: string;
  chance: (number | null)[][];
  error: (number | null)[][];
  joint?: Schema["JointMaps"];
  inZone: (zone: Schema["ZoneReport"]) => Schema["Exposed"] | undefined;
}

type LimitForm = Pick<Schema["ComplianceRow"], "averaging" | "allowed" | "percentile" | "rank"> & {
  years?: number;
};

export function limitLabel(limit: LimitForm, level: number, unit: string): string {
  const { averaging, allowed, percentile, rank, years = 1 } = limit;
  return [
    `${STEPS[averaging as Schema["Step"]]} up to ${number(level)} ${unit}`,
    allowed && `except ${allowed} a year`,
    percentile && `percentile ${percentile}`,
    rank && `rank ${rank}`,
    years > 1 && `over ${years} years`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function zoneIn(zone: Schema["ZoneReport"], period: string): Schema["ZonePeriod"] {
  return zone.periods.find((part) => part.period === period) ?? zone;
}

/** The outcomes of one period. Only the whole period has a standard's limits. */
export function outcomes(job: Exceedance, maps: Schema["PeriodMaps"], noun: string): Outcome[] {
  const level = `${number(job.threshold)} ${job.unit}`;
  const limits = maps.period === job.period ? (job.standard?.limits ?? []) : [];
  return [
    {
      layer: "p_at_least",
      label: `Above ${level} on at least ${counted(job.min_steps, noun)}`,
      chance: maps.p_at_least,
      error: maps.se_at_least,
      joint: maps.joint_at_least,
      inZone: (zone) => zoneIn(zone, maps.period).at_least,
    },
    {
      layer: "p_every_step",
      label: `Above ${level} every ${noun}`,
      chance: maps.p_every_step,
      error: maps.se_every_step,
      joint: maps.joint,
      inZone: (zone) => zoneIn(zone, maps.period).every_step,
    },
    {
      layer: "p_mean_above",
      label: `Above ${level} on average`,
      chance: maps.p_mean_above,
      error: maps.se_mean_above,
      inZone: (zone) => zoneIn(zone, maps.period).mean_above,
    },
    ...limits.map(
      ({ limit, threshold, p_broken, se, joint }, index): Outcome => ({
        layer: `limit_${index + 1}_p_broken`,
        label: `Breaking “${limitLabel(limit, threshold, job.unit)}”`,
        chance: p_broken,
        error: se,
        joint,
        inZone: (zone) => zone.limits[index],
      }),
    ),
  ];
}
