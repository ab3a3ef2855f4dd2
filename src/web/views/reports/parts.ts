// Small pieces of the report views: fields, phrases and figures with intervals.

import "./reports.css";
import type { Schema } from "../../api/types";
import type { Option } from "../../ui/controls";
import { type Child, el } from "../../ui/dom";
import { fixed, isPollutant, number, pollutantName, timeLabel } from "../../ui/format";
import { STEPS } from "../fits/fit";

export const STEP_OPTIONS = Object.entries(STEPS).map(([value, label]) => ({ value, label }));

/** What one step is called. */
export function stepNoun(step: Schema["Step"] = "day"): string {
  return step.startsWith("daily") ? "day" : step;
}

export function counted(count: number, noun: string): string {
  const figure = number(count);
  return `${figure} ${noun}${figure === "1" ? "" : "s"}`;
}

/** Formats a column to equal decimals, enough for three digits of a `typical` value. */
export function columnFormat(typical: number): (value: number) => string {
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(typical)), 0), 6);
  return (value) => fixed(value, decimals);
}

export function periodLabel(from?: string | null, to?: string | null): string {
  if (from && to) return `${timeLabel(from)} to ${timeLabel(to)}`;
  if (from) return `from ${timeLabel(from)}`;
  return to ? `until ${timeLabel(to)}` : "all dates";
}

/** A network's variables, pollutants first. */
export function variableOptions({ variables }: Schema["NetworkDetails"]): Extract<Option, object>[] {
  return variables
    .toSorted((a, b) => Number(isPollutant(b.name)) - Number(isPollutant(a.name)))
    .map(({ name }) => ({ value: name, label: pollutantName(name) }));
}

export function numberInput(properties: {
  value?: string;
  min?: string;
  step?: string;
  placeholder?: string;
}) {
  return el("input", { type: "number", step: "any", ...properties });
}

/** Undefined for an empty field, which leaves the service's default. */
export function numberIn(input: HTMLInputElement): number | undefined {
  return input.value === "" ? undefined : input.valueAsNumber;
}

export function caption(...children: Child[]): HTMLElement {
  return el("p", { class: "muted caption" }, children);
}

/** A figure, followed by its interval in small print. */
export function withInterval(figure: string, lower: string, upper: string): HTMLElement {
  return el("span", { class: "estimate" }, figure, " ", el("small", {}, `(${lower} to ${upper})`));
}

/** A bar filled to `share`, from 0 to 1, beside the figure that it repeats. */
export function meter(share: number, figure: Child): HTMLElement {
  const bar = el("i", { style: { width: `${100 * Math.min(Math.max(share, 0), 1)}%` } });
  return el("span", { class: "meter" }, el("span", { ariaHidden: "true" }, bar), figure);
}
