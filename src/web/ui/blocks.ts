// The pieces that views are laid out with: headings, cards, figures, badges and tables.

import type { Schema } from "../api/types";
import { type Child, el } from "./dom";

export type Tone = "neutral" | "good" | "warn" | "bad" | "info";

export function heading(title: string, subtitle?: Child, ...actions: Child[]): HTMLElement {
  return el(
    "div",
    { class: "heading" },
    el("div", {}, el("h1", {}, title), subtitle && el("p", { class: "muted" }, subtitle)),
    el("div", { class: "row no-print" }, actions),
  );
}

export function card(title: string | null, ...children: Child[]): HTMLElement {
  return el("section", { class: "card" }, title && el("h2", {}, title), children);
}

/** One headline figure. Put several in a `.stats`. */
export function stat(label: string, value: Child, note?: Child): HTMLElement {
  return el(
    "div",
    { class: "stat" },
    el("span", {}, label),
    el("strong", {}, value),
    note && el("small", {}, note),
  );
}

export function badge(text: string, tone: Tone = "neutral"): HTMLElement {
  return el("span", { class: `badge ${tone}` }, text);
}

export function notice(tone: Tone, ...children: Child[]): HTMLElement {
  return el("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "note" }, children);
}

const STATUS_TONES: Record<Schema["JobStatus"], Tone> = {
  queued: "neutral",
  running: "info",
  succeeded: "good",
  failed: "bad",
  cancelled: "warn",
};

export function statusBadge(status: Schema["JobStatus"]): HTMLElement {
  return badge(status, STATUS_TONES[status]);
}

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Child;
  numeric?: boolean;
}

export function table<Row>(columns: Column<Row>[], rows: readonly Row[]): HTMLElement {
  const align = (column: Column<Row>): string => (column.numeric ? "numeric" : "");
  const titles = columns.map((column) => el("th", { scope: "col", class: align(column) }, column.title));
  const cells = (row: Row): Child =>
    columns.map((column) => el("td", { class: align(column) }, column.cell(row)));
  const body = rows.map((row) => el("tr", {}, cells(row)));
  return el(
    "div",
    { class: "table-scroll" },
    el("table", {}, el("thead", {}, el("tr", {}, titles)), el("tbody", {}, body)),
  );
}

/** Names and their values. A name without a value is left out. */
export function facts(values: Record<string, Child>): HTMLElement {
  const pairs = Object.entries(values).map(
    ([name, value]) => value !== false && [el("dt", {}, name), el("dd", {}, value)],
  );
  return el("dl", { class: "facts" }, pairs);
}
