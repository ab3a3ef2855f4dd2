// The states of an episode chain, and its figures as people read them.

import type { Schema } from "../../api/types";
import { type Child, el } from "../../ui/dom";
import { number, percent } from "../../ui/format";
import { counted, stepNoun, withInterval } from "../reports/parts";

export type Station = Schema["StationEpisodes"];
export type Figure = (figures: Schema["EpisodeFigures"]) => number | null | undefined;

export class Chain {
  /** Each state's range of values, without the unit. */
  readonly labels: string[];
  readonly states: number[];
  readonly top: number;
  readonly noun: string;
  readonly unit: string;
  /** The highest state in a sentence: "above 50 µg/m³". */
  readonly worst: string;
  readonly lowest: string;

  constructor(readonly episodes: Schema["Episodes"]) {
    const breaks = episodes.breaks.map((value) => number(value, 6));
    const between = breaks.slice(1).map((upper, index) => `${breaks[index]} to ${upper}`);
    this.labels = [`Up to ${breaks[0]}`, ...between, `Above ${breaks.at(-1)}`];
    this.states = [...this.labels.keys()];
    this.top = breaks.length;
    this.noun = stepNoun(episodes.step);
    this.unit = episodes.unit ?? "";
    this.worst = `above ${breaks.at(-1)} ${this.unit}`.trim();
    this.lowest = `up to ${breaks[0]} ${this.unit}`.trim();
  }

  duration(steps: number | null | undefined): string {
    return typeof steps === "number" ? counted(Number(steps.toPrecision(2)), this.noun) : "an unknown time";
  }

  /** A from-by-to table. `cell` gives the probability that shades each cell, and the small print under it. */
  matrix(cell: (from: number, to: number) => [number | null, string]): HTMLElement {
    const titles = this.labels.map((label) => el("th", { scope: "col" }, label));
    const rows = this.labels.map((label, from) => {
      const cells = this.states.map((to) => {
        const [chance, detail] = cell(from, to);
        // The deepest shade still leaves dark text readable.
        const style = { background: `color-mix(in srgb, var(--accent) ${4 + 56 * (chance ?? 0)}%, white)` };
        return el("td", { style }, el("b", {}, share(chance)), el("small", {}, detail));
      });
      return el("tr", {}, el("th", { scope: "row" }, label), cells);
    });
    const corner = el("th", { scope: "col" }, "Now\u00a0↓ Next\u00a0→");
    const head = el("thead", {}, el("tr", {}, corner, titles));
    return el(
      "div",
      { class: "table-scroll" },
      el("table", { class: "transitions" }, head, el("tbody", {}, rows)),
    );
  }
}

/** Rare states need a decimal. */
export function share(chance: number | null | undefined): string {
  if (chance && chance < 0.001) return "<0.1%";
  if (chance && chance > 0.999 && chance < 1) return ">99.9%";
  return percent(chance, chance && (chance < 0.1 || chance > 0.99) ? 1 : 0);
}

/** A time's median and interval. Its mean is pulled far up when a state is rare, and may not exist. */
export function timeEstimate({ median, lower, upper }: Station, figure: Figure): Child {
  const steps = (value: number | null | undefined): string =>
    typeof value === "number" ? number(Number(value.toPrecision(2))) : "no bound";
  if (typeof figure(lower) !== "number") return "Unknown";
  return withInterval(steps(figure(median)), steps(figure(lower)), steps(figure(upper)));
}

export function shareEstimate(station: Station, figure: Figure): Child {
  return withInterval(share(figure(station)), share(figure(station.lower)), share(figure(station.upper)));
}
