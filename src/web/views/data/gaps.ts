// The choice of variable, period and order for the picture of gaps.

import { type Api, networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { currentRoute, remember } from "../../route";
import { field, select } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { isPollutant, number, percent, pollutantName } from "../../ui/format";
import { deferred, emptyState } from "../../ui/states";
import { completeness, gapPicture } from "./gap-picture";

const ORDERS = [
  { value: "name", label: "By name" },
  { value: "gaps", label: "Most gaps first" },
];

export function gaps(api: Api, network: Schema["NetworkDetails"]): Child {
  const names = network.variables.map(({ name }) => name);
  if (names.length === 0) {
    return emptyState("No readings yet", "Add a readings file above to see when each station reported.");
  }
  const { params } = currentRoute();
  const slot = el("div", {});
  const variables = names.map((value) => ({ value, label: pollutantName(value) }));
  const variable = select(variables, params.get("variable") ?? names.find(isPollutant));
  const from = el("input", { type: "date", min: "1900-01-01", value: params.get("from") ?? "" });
  const to = el("input", { type: "date", min: "1900-01-01", value: params.get("to") ?? "" });
  const order = select(ORDERS, params.get("order"));

  const picture = async (): Promise<Child> => {
    const query = { pollutant: variable.value, from: from.value, to: to.value };
    const coverage = await api.get<Schema["Coverage"]>(`${networkPath(network.name)}/coverage`, query);
    if (coverage.rows.length === 0)
      return emptyState("No readings in this period", "Widen or clear the dates.");
    const rows = coverage.rows.map((row) => ({ row, share: completeness(row.percent) }));
    if (order.value === "gaps") rows.sort((a, b) => a.share - b.share);
    const share = rows.reduce((sum, row) => sum + row.share, 0) / rows.length;
    const size = `${number(rows.length)} stations by ${number(coverage.times.length)} ${coverage.step}s`;
    return gapPicture(
      { ...coverage, rows: rows.map(({ row }) => row) },
      `${size}, ${percent(share, 1)} covered`,
    );
  };
  const onchange = (): void => {
    // A year that is still being typed is below the minimum.
    if (!from.validity.valid || !to.validity.valid) return;
    remember({ variable: variable.value, from: from.value, to: to.value, order: order.value });
    fill(slot, deferred(picture));
  };
  fill(slot, deferred(picture));
  const fields = [field("Variable", variable), field("Order", order), field("From", from), field("To", to)];
  return [el("div", { class: "gap-controls", onchange }, fields), slot];
}
