// A fit as the API gives it, and the names of its choices.

import type { Schema } from "../../api/types";
import { pollutantName } from "../../ui/format";

export type Fit = Omit<Schema["Job"], "request"> & { request: Schema["FitRequest"]; converged?: boolean };
export type FinishedFit = Fit & Omit<Schema["FinishedFit"], "request" | "details"> & { details: Details };

interface Details {
  sampler?: { chains: number; draws_per_chain: number; warm_up: number };
  transform?: Transform;
  variogram?: { family?: string };
}

interface Transform {
  power?: number;
}

export const STEPS: Record<Schema["Step"], string> = {
  day: "Daily means",
  hour: "Hourly means",
  daily_max_8h: "Daily 8-hour maxima",
  daily_max_hour: "Daily 1-hour maxima",
  month: "Monthly means",
  year: "Annual means",
};

export function fitPath(id: string): string {
  return `/v1/fits/${encodeURIComponent(id)}`;
}

export function fitTitle({ request }: Fit): string {
  return `${pollutantName(request.pollutant)} · ${request.model}`;
}

export function scaleName({ power }: Transform): string {
  if (power === 0) return "log";
  return power === 1 ? "untransformed" : `power ${power}`;
}
