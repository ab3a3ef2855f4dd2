// The stations' measured values, judged against a standard year by year.

import { networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { currentRoute, remember } from "../../route";
import { badge, type Column, card, notice, type Tone, table } from "../../ui/blocks";
import { field, select } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { number, percent, pollutantName } from "../../ui/format";
import { deferred, emptyState } from "../../ui/states";
import type { Page } from "../page";
import { actionButton } from "../reports/jobs";
import { caption, counted, periodLabel, stepNoun, variableOptions } from "../reports/parts";
import { limitLabel, type NamedStandard } from "./words";

type Row = Schema["ComplianceRow"];

const VERDICTS: [string, Tone][] = [
  ["exceeded", "bad"],
  ["undetermined", "warn"],
  ["met", "good"],
];

export function compliance(
  page: Page,
  network: Schema["NetworkDetails"],
  standards: NamedStandard[],
): HTMLElement {
  const limits = ({ limits }: NamedStandard, name: string) =>
    limits.some(({ pollutant }) => pollutant === name);
  const regulated = variableOptions(network).filter(({ value }) =>
    standards.some((one) => limits(one, value)),
  );
  if (regulated.length === 0) {
    return emptyState(
      "Nothing to judge",
      "This network has no readings of a pollutant that a standard limits.",
    );
  }
  const path = `${networkPath(network.name)}/compliance`;
  const pollutant = select(regulated, page.params.get("pollutant"), show);
  const options = standards.map(({ name, title }) => ({ value: name, label: title }));
  const standard = select(options, page.params.get("standard") ?? "eu-2030", show);
  const year = select([], null, (value) => {
    remember({ year: value });
    drawYear();
  });
  const result = el("div", {});
  const query = () => ({ pollutant: pollutant.value, standard: standard.value });
  let drawYear = (): void => {};
  let pending = new AbortController();

  async function load(): Promise<Child> {
    const chosen = standards.find(({ name }) => name === standard.value);
    if (chosen && !limits(chosen, pollutant.value)) {
      return emptyState("No limit", `This standard sets none for ${pollutantName(pollutant.value)}.`);
    }
    const reply = await page.api.until(pending.signal).get<Schema["Compliance"]>(path, query());
    const rows = reply.rows ?? [];
    if (rows.length === 0) return emptyState("No values", "No station has a complete average to judge.");
    const years = [...new Set(rows.map((row) => String(row.year)))].sort().reverse();
    fill(year, [...select(years).options]);
    year.value = years.find((one) => one === currentRoute().params.get("year")) ?? years[0] ?? "";
    const body = el("div", { class: "stack" });
    drawYear = () => fill(body, yearReport(reply, Number(year.value)));
    drawYear();
    return body;
  }

  function show(): void {
    pending.abort();
    pending = new AbortController();
    remember(query());
    fill(year);
    fill(result, deferred(load));
  }

  show();
  const fields = [field("Pollutant", pollutant), field("Standard", standard), field("Year", year)];
  const download = actionButton("Download CSV", () =>
    page.api.download(path, { ...query(), year: year.value, format: "csv" }, "compliance.csv"),
  );
  const bar = el("div", { class: "report-bar" }, el("div", { class: "row" }, fields), download);
  return el("div", { class: "stack" }, card(null, bar), result);
}

function yearReport({ rows: everyYear = [], unit, standard }: Schema["Compliance"], year: number): Child {
  const rows = everyYear.filter((row) => row.year === year);
  const labelOf = (row: Row): string => limitLabel(row, row.level, unit);
  const labels = [...new Set(rows.map(labelOf))];
  const stations = new Map<string, Row[]>();
  for (const row of rows) stations.set(row.station, [...(stations.get(row.station) ?? []), row]);
  const broken = (own: Row[]): number => own.filter(({ verdict }) => verdict === "exceeded").length;
  const excess = (own: Row[]): number =>
    Math.max(
      ...own.map((row) => (row.statistic ?? 0) / (row.form === "count" ? row.allowed || 1 : row.level)),
    );
  const ranked = [...stations.values()].sort((a, b) => broken(b) - broken(a) || excess(b) - excess(a));
  const offenders = ranked.filter(broken).length;
  const open = ranked.filter((own) => !broken(own) && own.some(({ verdict }) => verdict !== "met")).length;
  const limitColumns = labels.map(
    (title): Column<Row[]> => ({
      title,
      cell: (own) => own.filter((row) => labelOf(row) === title).map((row) => judged(row, unit)),
    }),
  );
  const { from, until } = standard;
  const inForce = (!from || from <= `${year}-12-31`) && (!until || until >= `${year}-01-01`);
  return [
    card(
      null,
      el(
        "h2",
        { class: "verdict-lead" },
        `${offenders} of ${counted(ranked.length, "station")} broke a limit in ${year}.`,
        open > 0 && ` At ${counted(open, "other")}, there are too few values to tell.`,
      ),
      !inForce &&
        notice("info", `This is a comparison only: the standard applies ${periodLabel(from, until)}.`),
      el(
        "div",
        { class: "columns" },
        labels.map((label) =>
          tally(
            label,
            rows.filter((row) => labelOf(row) === label),
          ),
        ),
      ),
    ),
    card(
      "Stations, worst first",
      table(
        [
          { title: "Station", cell: (own) => own[0]?.station },
          ...limitColumns,
          {
            title: "Coverage",
            cell: (own) => percent(Math.min(...own.map((row) => row.coverage))),
            numeric: true,
          },
        ],
        ranked,
      ),
      caption(
        `Measured values only, unrounded, with nothing deducted for natural sources. Undetermined means too few values to tell. Source: ${standard.source}.`,
      ),
    ),
  ];
}

function judged({ verdict, statistic, form, averaging }: Row, unit: string): Child {
  const tone = VERDICTS.find(([name]) => name === verdict)?.[1];
  const noun = stepNoun(averaging as Schema["Step"]);
  const words = (value: number) =>
    form === "count" ? `${counted(value, noun)} above` : `${number(value, 4)} ${unit}`;
  return el(
    "span",
    { class: "judged" },
    el("span", {}, badge(verdict, tone)),
    typeof statistic === "number" && words(statistic),
  );
}

function tally(label: string, rows: Row[]): HTMLElement {
  const counts = VERDICTS.map(([name, tone]) => ({
    name,
    tone,
    count: rows.filter(({ verdict }) => verdict === name).length,
  })).filter(({ count }) => count > 0);
  const bars = counts.map(({ tone, count }) => el("i", { class: tone, style: { flex: String(count) } }));
  const badges = counts.map(({ name, tone, count }) => badge(`${count} ${name}`, tone));
  return el(
    "div",
    { class: "stat" },
    el("h3", {}, label),
    el("div", { class: "tally", ariaHidden: "true" }, bars),
    el("div", { class: "row" }, badges),
  );
}
