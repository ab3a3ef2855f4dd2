// What explains the picture: its title, its legend, and the readings behind it.

import { legendElement } from "../../map/legend";
import { href } from "../../route";
import { badge, notice } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { number, percent, pollutantName } from "../../ui/format";
import { HATCHED_FROM } from "./doubt";
import type { Frame } from "./frames";
import type { Source } from "./source";
import type { State } from "./state";

const DOTS: Record<State["layer"], string> = {
  mean: "A station, coloured by its reading",
  sd: "A station with a reading",
  p_exceed: "A station: 100% if it read above the limit, otherwise 0%",
  category: "A station, coloured by its reading",
};

export function title({ request, timeline, fit }: Source, { step }: State): Child {
  return [
    el("p", { class: "muted" }, `${timeline.name} of ${pollutantName(request.pollutant)}`),
    el("h1", {}, timeline.label(step), step > timeline.lastObserved && badge("Forecast", "warn")),
    !fit.converged &&
      notice(
        "warn",
        "This fit did not converge, so its numbers may be wrong. ",
        el("a", { href: href("fits", { fit: fit.id }) }, "See why"),
      ),
  ];
}

export function key(source: Source, { layer, threshold }: State, { legend, readings, grid }: Frame): Child {
  const { unit } = source.fit;
  const symbol = (kind: string, text: string): HTMLElement =>
    el("div", { class: "symbol" }, el("i", { class: kind }), text);
  const chance = { ...legend, title: `Chance of a reading above ${number(threshold)} ${unit}`, unit: null };
  // The scale is the same on every date, so its last colour also stands for all that is higher.
  const top = layer === "category" ? null : legend.stops.at(-1)?.value;
  const openEnded = (value: number): string => number(value) + (value === top ? "+" : "");
  const values = source.stations.flatMap(({ station }) => readings.get(station) ?? []);
  const whyHatched =
    values.length > 0
      ? `the spread is over ${HATCHED_FROM} times that between neighbouring stations`
      : "no station has a reading at this time";
  const figure = (value: string, label: string): HTMLElement => el("div", {}, el("strong", {}, value), label);
  const above = values.filter((value) => value > (threshold ?? 0)).length;
  return [
    layer === "p_exceed" ? legendElement(chance, percent) : legendElement(legend, openEnded),
    el(
      "div",
      { class: "symbols" },
      symbol("dot", DOTS[layer]),
      values.length < source.stations.length && symbol("ring", "A station without a reading"),
      layer !== "sd" && symbol("hatch", `Less certain: ${whyHatched}`),
    ),
    values.length > 0 &&
      el(
        "div",
        { class: "figures" },
        figure(`${values.length}/${source.stations.length}`, "stations read"),
        figure(number(Math.max(...values)), "highest"),
        threshold !== null && figure(String(above), `above ${number(threshold)}`),
      ),
    grid?.notes.map((note) => notice("info", note)),
  ];
}
