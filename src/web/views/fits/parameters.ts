// The table of a fit's parameters, and what each of them means.

import type { Schema } from "../../api/types";
import { badge, type Column, table } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { fixed, number } from "../../ui/format";
import { faults } from "./diagnosis";
import { type FinishedFit, scaleName } from "./fit";

type Row = Schema["ParameterSummary"] & { name: string };

const MEANINGS: [RegExp, string][] = [
  [/^intercept$/, "Overall level"],
  [/^variance$/, "Variance of the spatial field"],
  [/^range_km$/, "Distance over which the field stays alike"],
  [/^nugget$/, "Variance of a reading's own noise"],
  [/^rho$/, "Memory from one step to the next"],
  [/^rho_2$/, "Further memory of two steps back"],
  [/^smoothness$/, "Smoothness of the field"],
  [/^site_variance$/, "Variance of a site's own slow changes"],
  [/^offset_variance$/, "Variance of the sites' lasting offsets"],
  [/^(fast|lasting)_variance$/, "Variance of the $1 field"],
  [/^(fast|lasting)_range_km$/, "Reach of the $1 field"],
  [/^anisotropy_(\w+)$/, "Stretch of distance to the $1"],
  [/^distance_(.+)$/, "Kilometres that a unit of $1 counts as"],
  [/^weekday_.+/, "Effect of the day of the week"],
  [/^(daily|seasonal)_.+/, "Part of the $1 cycle"],
  [/^start_(mean|variance).*/, "The field's $1 at the start"],
];

export function meaning({ request }: FinishedFit, name: string): string {
  if (request.covariates?.includes(name)) return `Effect of a unit of ${name}`;
  const found = MEANINGS.find(([pattern]) => pattern.test(name));
  return found ? name.replace(...found) : "";
}

export function parameterTable(fit: FinishedFit, isSampled: boolean): Child {
  const flagged = (text: string, isFaulty: boolean): Child => (isFaulty ? badge(text, "bad") : text);
  const interval = ({ lower, upper }: Row): string =>
    lower === upper ? "none" : `${number(lower)} to ${number(upper)}`;
  const columns: Column<Row>[] = [
    { title: "Parameter", cell: ({ name }) => el("b", {}, name) },
    { title: isSampled ? "Median" : "Estimate", cell: ({ median }) => number(median), numeric: true },
    { title: "95% interval", cell: interval, numeric: true },
  ];
  if (isSampled) {
    columns.push(
      { title: "Mean", cell: ({ mean }) => number(mean), numeric: true },
      { title: "SD", cell: ({ sd }) => number(sd, 2), numeric: true },
      { title: "ESS", cell: (row) => flagged(fixed(row.ess, 0), faults(fit, row).isScarce), numeric: true },
      {
        title: "R-hat",
        cell: (row) => flagged(fixed(row.rhat, 3), faults(fit, row).disagrees),
        numeric: true,
      },
    );
  }
  columns.push({ title: "Meaning", cell: ({ name }) => el("span", { class: "muted" }, meaning(fit, name)) });
  const { transform } = fit.details;
  return [
    transform &&
      el(
        "p",
        { class: "muted" },
        `Levels, effects and variances are on the model's scale: ${scaleName(transform)}.`,
      ),
    table(
      columns,
      Object.entries(fit.parameters).map(([name, summary]) => ({ name, ...summary })),
    ),
  ];
}
