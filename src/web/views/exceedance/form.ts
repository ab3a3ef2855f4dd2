// The form that starts an exceedance job.

import { networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { href } from "../../route";
import { card } from "../../ui/blocks";
import { field, select } from "../../ui/controls";
import { el } from "../../ui/dom";
import { moment, pollutantName } from "../../ui/format";
import { emptyState } from "../../ui/states";
import type { Fit } from "../fits/fit";
import type { Page } from "../page";
import { jobForm } from "../reports/jobs";
import { numberIn, numberInput } from "../reports/parts";
import type { NamedStandard } from "./words";

const WITHOUT_JOINT_DRAWS: (Schema["ModelKind"] | undefined)[] = ["stok", "idw", "persistence"];

async function geoJsonIn(input: HTMLInputElement): Promise<Record<string, unknown> | undefined> {
  const file = input.files?.[0];
  if (!file) return undefined;
  const text = await file.text();
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`The file ${file.name} is not GeoJSON. Export it as GeoJSON, in WGS 84.`);
  }
}

export async function exceedanceForm(
  page: Page,
  network: Schema["NetworkDetails"],
  allFits: Fit[],
  standards: NamedStandard[],
): Promise<HTMLElement> {
  const fits = allFits.filter(
    ({ status, request }) => status === "succeeded" && !WITHOUT_JOINT_DRAWS.includes(request.model),
  );
  if (fits.length === 0) {
    const start = el("a", { class: "button primary", href: href("fits") }, "Start a fit");
    const why = "Exceedance draws whole maps from a fitted model, such as the default, multiscale.";
    return card(null, emptyState("No fit to draw from", why, start));
  }
  const surfaces = await page.api.rows<Schema["Surface"]>(`${networkPath(network.name)}/covariates`);
  const timeless = surfaces.filter(({ from }) => !from).map(({ name }) => name);
  const none = { value: "", label: "None" };

  const fit = select(
    fits.map(({ id, request, created_at }) => ({
      value: id,
      label: `${pollutantName(request.pollutant)}, ${request.model}, by ${request.step} (${moment(created_at)})`,
    })),
    page.params.get("fit"),
  );
  const threshold = numberInput({});
  threshold.required = true;
  const standard = select(
    [none, ...standards.map(({ name, title }) => ({ value: name, label: `${name}: ${title}` }))],
    null,
    (name) => {
      threshold.required = !name;
    },
  );
  const minSteps = numberInput({ min: "1", step: "1", placeholder: "1, or the standard's" });
  const [from, to] = [el("input", { type: "date" }), el("input", { type: "date" })];
  const resolution = numberInput({ value: "20", min: "0" });
  const realisations = numberInput({ value: "1000", min: "1", step: "1" });
  const by = select([
    none,
    ...["Month", "Season", "Year"].map((label) => ({ label, value: label.toLowerCase() })),
  ]);
  const geoJsonInput = () => el("input", { type: "file", accept: ".geojson,.json" });
  const [zones, boundary] = [geoJsonInput(), geoJsonInput()];
  const population = select([none, ...timeless]);

  const request = async (): Promise<Schema["ExceedanceRequest"]> => ({
    fit: fit.value,
    threshold: numberIn(threshold),
    standard: standard.value || undefined,
    min_steps: numberIn(minSteps),
    from: from.value || undefined,
    to: to.value || undefined,
    resolution_km: numberIn(resolution),
    realisations: numberIn(realisations),
    by: (by.value as Schema["PeriodGrouping"] | "") || undefined,
    zones: await geoJsonIn(zones),
    boundary: await geoJsonIn(boundary),
    population: population.value || undefined,
  });
  const wide = (element: HTMLElement): HTMLElement => el("div", { class: "wide-field" }, element);
  return jobForm(
    page,
    "exceedance",
    request,
    el(
      "div",
      { class: "form-grid" },
      wide(field("Fit", fit)),
      field("Threshold", threshold, "In the pollutant's unit"),
      field("At least this many steps", minSteps),
      wide(field("Standard", standard, "Instead of a threshold. It needs whole calendar years")),
      field("From", from, "Empty for the fit's period"),
      field("To", to),
      field("Split by", by),
      field("Cell size (km)", resolution),
      field("Realisations", realisations, "More are slower but steadier"),
      timeless.length > 0 && field("Population", population, "A surface of people per node"),
      wide(field("Zones", zones, "Optional GeoJSON, with a polygon per zone")),
      wide(field("Boundary", boundary, "Optional GeoJSON. Without it, the map is a rectangle")),
    ),
  );
}
