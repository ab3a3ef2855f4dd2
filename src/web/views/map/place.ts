// The panel of the chosen place: its figures for the map's time, its series and its forecast.

import type { Api } from "../../api/client";
import { stat } from "../../ui/blocks";
import { button, segmented } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { number, position, probability } from "../../ui/format";
import { errorState, isAbort, loadingState } from "../../ui/states";
import { forecastSteps, type History, historyChart, loadHistory } from "./series";
import type { Place, Source } from "./source";
import type { State } from "./state";

const NEAR_STEPS = 61;
const LONG_STEPS = 750;

export class PlacePanel {
  readonly element = el("aside", { class: "place", hidden: true, ariaLabel: "The chosen place" });
  private readonly name = el("div", {});
  private readonly figures = el("div", { class: "place-figures" });
  private readonly series = el("div", {});
  private readonly forecast = el("div", {});
  private readonly spans: HTMLElement;
  private readonly body = el("div", { class: "stack" });
  private length = NEAR_STEPS;
  private state: State | null = null;
  private loaded: { key: string; steps: number[]; history: History | null } | null = null;
  private loading = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly source: Source,
    close: () => void,
  ) {
    const spans = [
      { value: String(NEAR_STEPS), label: "Near" },
      { value: String(LONG_STEPS), label: source.timeline.last < LONG_STEPS ? "All" : "Longer" },
    ];
    this.spans = segmented("Period", spans, String(NEAR_STEPS), (length) => {
      this.length = Number(length);
      if (this.state) this.show(this.state);
    });
    fill(this.element, el("div", { class: "spread" }, this.name, button("Close", close, "quiet")), this.body);
  }

  show(state: State): void {
    this.state = state;
    const { place, step, threshold } = state;
    this.element.hidden = !place;
    if (!place) return;
    const key = JSON.stringify([place, threshold]);
    const wanted = this.source.timeline.around(step, this.length);
    const held = new Set(this.loaded?.key === key ? this.loaded.steps : []);
    if (wanted.every((one) => held.has(one))) this.draw();
    else void this.load(key, place, state);
  }

  private async load(key: string, place: Place, state: State): Promise<void> {
    this.loading.abort();
    this.loading = new AbortController();
    // More than is shown, so that the slider can move without another request.
    const steps = this.source.timeline.around(state.step, this.length + 2 * NEAR_STEPS);
    const loaded: typeof this.loaded = { key, steps, history: null };
    this.loaded = loaded;
    const where = position(place.lon, place.lat);
    const kind = place.station ? `Station at ${where}` : "Predicted for a monitor placed here";
    fill(this.name, el("h2", {}, place.station ?? where), el("small", { class: "muted" }, kind));
    fill(this.body, loadingState());
    try {
      const api = this.api.until(this.loading.signal);
      loaded.history = await loadHistory(api, this.source, place, steps, state.threshold);
      const seriesTitle = el("div", { class: "spread" }, el("h3", {}, "Series"), this.spans);
      const notes = loaded.history.notes.map((note) => el("small", { class: "muted" }, note));
      fill(this.body, this.figures, seriesTitle, this.series, el("h3", {}, "Forecast"), this.forecast, notes);
      this.draw();
    } catch (error) {
      if (isAbort(error)) return;
      this.loaded = null;
      fill(
        this.body,
        errorState(error, () => this.show(this.state ?? state)),
      );
    }
  }

  private draw(): void {
    const history = this.loaded?.history;
    if (!history || !this.state) return;
    const { step, threshold } = this.state;
    const { timeline, fit } = this.source;
    const row = history.predictions.get(step);
    const reading = history.readings.get(step);
    fill(
      this.figures,
      stat(`Mean, ${fit.unit}`, number(row?.mean), `95%: ${number(row?.lower)} to ${number(row?.upper)}`),
      reading === undefined &&
        threshold !== null &&
        stat(`Above ${number(threshold)}`, probability(row?.p_exceed), "chance"),
      reading !== undefined && stat("Measured", number(reading), fit.unit),
    );
    fill(this.series, historyChart(this.source, history, timeline.around(step, this.length), step));
    fill(this.forecast, historyChart(this.source, history, forecastSteps(this.source), step));
  }
}
