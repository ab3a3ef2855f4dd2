// What the service understood of a file.

import type { Schema } from "../../api/types";
import { facts, notice, stat } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { number, pollutantName, timeLabel } from "../../ui/format";
import { messageOf } from "../../ui/states";

export type Report = Schema["UploadReport"] | Schema["StationReport"];

const SHAPES: Record<string, string> = {
  plain: "Ordinary table",
  column_per_station: "A column per station",
  column_per_hour: "A column per hour",
};
const DURATION_UNITS: Record<string, string> = { D: "day", H: "hour", M: "minute", S: "second" };

export function understood(report: Report): Child {
  const counts = {
    New: report.inserted,
    Changed: report.updated,
    Unchanged: report.unchanged,
    Skipped: report.skipped,
  };
  return [
    el(
      "div",
      { class: "stats" },
      Object.entries(counts).map(([label, count]) => stat(label, number(count))),
    ),
    "columns" in report && el("div", { class: "columns" }, reading(report), columns(report.columns)),
    report.notes?.map((note) => notice("info", messageOf(note))),
  ];
}

export function sourceName(source: string): string {
  return SHAPES[source] ?? `Export of ${source}`;
}

export function periodLabel(
  { from, to }: { from?: string | null; to?: string | null },
  withHours = false,
): string {
  return from && to
    ? [from, to].map((time) => timeLabel(withHours ? time : time.slice(0, 10))).join(" to ")
    : "–";
}

function reading(report: Schema["UploadReport"]): HTMLElement {
  const units = Object.entries(report.units).map(
    ([name, unit]) => `${pollutantName(name)} (${unit ?? "no unit"})`,
  );
  const skipped = Object.entries(report.skipped_because).map(([why, count]) =>
    el("div", {}, `${number(count)}: ${why}`),
  );
  const hasHours = report.durations.some((duration) => duration !== "P1D");
  return el(
    "div",
    {},
    el("h3", {}, "What was understood"),
    facts({
      Format: sourceName(report.source),
      Variables: units.join(", "),
      "Readings start": periodLabel(report, hasHours),
      "Each lasts": report.durations.map(durationLabel).join(", "),
      "The file's times": `Mark each reading's ${report.stamps}, on the clock ${report.clock}`,
      "New stations": number(report.new_stations),
      "Flagged invalid": report.invalid > 0 && `${number(report.invalid)}, kept but not used`,
      Skipped: skipped.length > 0 && skipped,
    }),
  );
}

/** "PT15M" as "15 minutes". */
function durationLabel(duration: string): string {
  return [...duration.matchAll(/(\d+)([DHMS])/g)]
    .map(([, count, unit = ""]) => `${count} ${DURATION_UNITS[unit]}${count === "1" ? "" : "s"}`)
    .join(" ");
}

function columns(meanings: Schema["UploadReport"]["columns"]): HTMLElement {
  const entries = Object.entries(meanings);
  const used = entries
    .filter(([, meaning]) => meaning)
    .map(([name, meaning]) => el("li", {}, name, " → ", el("b", {}, meaning)));
  const unused = entries.filter(([, meaning]) => !meaning).map(([name]) => name);
  return el(
    "div",
    { class: "file-columns" },
    el("h3", {}, "Columns"),
    el("ul", {}, used),
    unused.length > 0 && el("small", { class: "muted" }, `Passed over: ${unused.join(", ")}`),
  );
}
