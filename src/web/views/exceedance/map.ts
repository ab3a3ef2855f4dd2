// An exceedance job's map, with its zones' outlines and downloads of what is shown.

import type { FeatureCollection } from "geojson";
import * as L from "leaflet";
import { storedKey } from "../../api/key";
import type { Query } from "../../api/query";
import { FieldMap } from "../../map/field-map";
import { GRID_FILES } from "../../map/files";
import { type Axes, type Cells, extent, onEarth, turnedTo, unbroken, valueAt } from "../../map/grid";
import { type Legend, legendElement, rescaled } from "../../map/legend";
import { notice } from "../../ui/blocks";
import { el, token } from "../../ui/dom";
import { number, percent, position, probability } from "../../ui/format";
import { isAbort, messageOf } from "../../ui/states";
import type { Fit } from "../fits/fit";
import type { Page } from "../page";
import { actionButton } from "../reports/jobs";
import type { Exceedance, Outcome } from "./words";

export class ExceedanceMap {
  readonly element: HTMLElement;
  private readonly map: FieldMap;
  private readonly path: string;
  private readonly axes: Axes;
  private shown: { layer: string; when: Query } = { layer: "", when: {} };
  private describe: (lon: number, lat: number) => string | null = () => null;
  private pending = new AbortController();

  static async open(page: Page, job: Exceedance, fit: Fit | undefined): Promise<ExceedanceMap> {
    if (!fit) return new ExceedanceMap(page, job);
    const legend = async (query: Query): Promise<Legend> =>
      (await page.api.get<{ legend: Legend }>(`/v1/fits/${fit.id}/tilejson`, query)).legend;
    const [chances, amounts] = await Promise.all([
      legend({ layer: "p_exceed", threshold: job.threshold }),
      legend({ layer: "mean" }),
    ]);
    return new ExceedanceMap(page, job, chances, amounts);
  }

  private constructor(
    private readonly page: Page,
    job: Exceedance,
    private readonly chances?: Legend,
    private readonly amounts?: Legend,
  ) {
    this.path = `/v1/exceedances/${job.id}`;
    this.axes = unbroken(job);
    this.map = new FieldMap(extent(this.axes), page.signal);
    if (!chances)
      this.map.setLegend(
        notice("warn", "The map takes its colours from a fit, and this network has none left."),
      );
    this.map.onHover((lon, lat) => {
      const text = this.describe(lon, lat);
      return text && [el("b", {}, text), el("div", { class: "muted" }, position(onEarth(lon), lat))];
    });
    const downloads = GRID_FILES.map(({ label, format, extension }) =>
      actionButton(label, () => {
        const { layer, when } = this.shown;
        const query = { ...when, format, layer: format === "png" ? layer : null };
        return page.api.download(`${this.path}/map`, query, `exceedance.${extension}`);
      }),
    );
    const bar = el("div", { class: "row no-print" }, el("span", { class: "muted" }, "Download"), downloads);
    this.element = el("div", { class: "stack" }, this.map.element, bar);
    if (job.zones?.length && storedKey())
      this.outlineZones().catch((error: unknown) => this.report(error, bar));
  }

  showOutcome({ layer, chance, error }: Outcome, period: string): void {
    this.select(layer, { period });
    this.paintChance(chance, error, "Probability");
  }

  /** A grid that is not a probability, on a scale from zero to its highest value. */
  showAmount(layer: string, period: string, values: Cells, title: string, unit: string): void {
    this.select(layer, { period });
    if (!this.amounts) return;
    const highest = values.flat().reduce<number>((top, value) => Math.max(top, value ?? 0), 0) || 1;
    // A round gap between the stops gives round ticks.
    const gaps = this.amounts.stops.length - 1;
    const roundness = 10 ** Math.floor(Math.log10(highest / gaps));
    const top = gaps * roundness * Math.ceil(highest / gaps / roundness);
    const legend = rescaled(this.amounts, title, unit, 0, top);
    this.map.show({ ...this.axes, values, legend });
    this.map.setLegend(legendElement(legend));
    this.describe = (lon, lat) => {
      const value = valueAt(this.axes, values, lon, lat);
      return value === null ? null : `${number(value)} ${unit}`;
    };
  }

  async showStep(time: string, title: string): Promise<void> {
    const when = time.length > 10 ? { time } : { date: time };
    this.select("p_exceed", when);
    try {
      const api = this.page.api.until(this.pending.signal);
      const { p_exceed, se } = await api.get<{ p_exceed: Cells; se: Cells }>(`${this.path}/map`, when);
      this.paintChance(p_exceed, se, title);
    } catch (error) {
      if (isAbort(error)) return;
      this.map.show(null);
      this.describe = () => null;
      this.map.setLegend(notice("bad", messageOf(error)));
    }
  }

  private select(layer: string, when: Query): void {
    this.pending.abort();
    this.pending = new AbortController();
    this.shown = { layer, when };
  }

  private paintChance(values: Cells, errors: Cells, title: string): void {
    if (!this.chances) return;
    const legend = { ...this.chances, title, unit: null };
    this.map.show({ ...this.axes, values, legend });
    this.map.setLegend(legendElement(legend, percent));
    this.describe = (lon, lat) => {
      const [chance, error] = [valueAt(this.axes, values, lon, lat), valueAt(this.axes, errors, lon, lat)];
      if (chance === null) return null;
      return error ? `${probability(chance)} ± ${percent(error, 1)}` : probability(chance);
    };
  }

  private async outlineZones(): Promise<void> {
    const zones = await this.page.api.get<FeatureCollection>(`${this.path}/zones`);
    const [west, , east] = extent(this.axes);
    const coordsToLatLng = ([lon, lat]: [number, number] | [number, number, number]) =>
      L.latLng(lat, turnedTo((west + east) / 2, lon));
    const outline = (color: string, weight: number) =>
      L.geoJSON(zones, { style: { color, weight, fill: false }, interactive: false, coordsToLatLng }).addTo(
        this.map.leaflet,
      );
    // A light casing keeps the line visible on the dark end of the scale.
    outline(token("--surface"), 3);
    outline(token("--ink"), 1.25);
  }

  private report(error: unknown, beside: HTMLElement): void {
    if (!isAbort(error)) beside.before(notice("warn", `The zones cannot be drawn. ${messageOf(error)}`));
  }
}
