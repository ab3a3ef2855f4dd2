// The Map view: a model's field at one time, and the series of any place on it.

import "./map.css";
import { change, href, remember } from "../../route";
import { notice } from "../../ui/blocks";
import { button, field, select } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { emptyState, isAbort, messageOf, noNetworkState } from "../../ui/states";
import type { Page } from "../page";
import { downloadControl, layerControl, limitControl } from "./controls";
import { Frames } from "./frames";
import { key, title } from "./key";
import { PlacePanel } from "./place";
import { slider } from "./slider";
import { type Candidate, candidates, openSource, type Source } from "./source";
import { Stage } from "./stage";
import { numbersIn, readState, stateParams, type Update } from "./state";

/** While requests overtake each other, as in a drag, each waits this long to see if it is the last. */
const SETTLE_MILLISECONDS = 120;

export async function render(page: Page): Promise<void> {
  const { root, api, network, params } = page;
  if (!network) return fill(root, noNetworkState());
  const models = await candidates(api, network.name);
  const kind = params.has("live") ? "live" : "fit";
  const id = params.get(kind);
  const chosen: Candidate | undefined = id ? { kind, id, label: id } : models[0];
  if (!chosen) {
    const start = el("a", { class: "button primary", href: href("fits") }, "Fit a model");
    return fill(
      root,
      emptyState("No map yet", "A map needs a finished fit of this network's readings.", start),
    );
  }
  const nameOf = (model: Candidate): string => `${model.kind}/${model.id}`;
  const picker = select(
    models.map((model) => ({ value: nameOf(model), label: model.label })),
    nameOf(chosen),
    (name) => {
      const model = models.find((one) => nameOf(one) === name) ?? chosen;
      change({ fit: null, live: null, limit: null, [model.kind]: model.id });
    },
  );
  try {
    const source = await openSource(api, chosen, network.time_zone);
    if (source.request.network !== network.name) {
      remember({ network: source.request.network });
      return change({});
    }
    remember({ [chosen.kind]: chosen.id });
    explore(page, source, field("Model", picker));
  } catch (error) {
    if (isAbort(error) || models.every((model) => nameOf(model) === nameOf(chosen))) throw error;
    // The picker stays within reach, since another model may well have a map.
    picker.selectedIndex = -1;
    fill(root, emptyState("This model has no map", messageOf(error), field("Choose another", picker)));
  }
}

function explore({ root, api, signal, params }: Page, source: Source, picker: HTMLElement): void {
  let state = readState(params, source);
  let loading: AbortController | null = null;
  const frames = new Frames(source, api);
  const stage = new Stage(source, signal, (place) => update({ place }));
  const panel = new PlacePanel(api, source, () => update({ place: null }));
  const heading = el("div", { class: "title" });
  const legend = el("div", { class: "key" });
  const busy = el(
    "div",
    { class: "busy floating", role: "status", ariaLabel: "Loading" },
    el("div", { class: "spinner" }),
  );
  const stations = select(
    [
      { value: "", label: "Click the map, or choose a station" },
      ...source.stations.map(({ station }) => station),
    ],
    null,
    (name) => update({ place: source.stations.find(({ station }) => station === name) ?? null }),
  );

  const redraw = async (): Promise<void> => {
    const overtaken = loading;
    overtaken?.abort();
    const request = new AbortController();
    loading = request;
    busy.hidden = false;
    try {
      if (overtaken) await new Promise((resolve) => setTimeout(resolve, SETTLE_MILLISECONDS));
      request.signal.throwIfAborted();
      if (state.layer === "p_exceed" && state.threshold === null) {
        stage.clear();
        fill(legend, notice("info", "Enter a limit to see the chance of exceeding it."));
      } else {
        const frame = await frames.load(api.until(request.signal), state, stage.sight());
        request.signal.throwIfAborted();
        stage.show(frame, state);
        fill(legend, key(source, state, frame));
      }
    } catch (error) {
      if (isAbort(error)) return;
      stage.clear();
      fill(legend, notice("bad", messageOf(error)), button("Try again", redraw));
    }
    // The title changes with the picture, so it never names a time that is not the one shown.
    fill(heading, title(source, state));
    remember(stateParams(state, source));
    panel.show(state);
    loading = null;
    busy.hidden = true;
  };

  const showPlace = (): void => {
    stage.mark(state.place);
    stations.value = state.place?.station ?? "";
    panel.show(state);
  };

  const update: Update = async (changes) => {
    state = { ...state, ...changes };
    if (!("step" in changes)) remember(stateParams(state, source), "push");
    if (!("place" in changes)) return redraw();
    showPlace();
    if (state.place) panel.element.scrollIntoView({ block: "nearest" });
  };

  const { leaflet, element } = stage.map;
  leaflet.once("framed", () => {
    const [lon, lat, zoom] = numbersIn(params.get("view"));
    if (lon !== undefined && lat !== undefined) leaflet.setView([lat, lon], zoom, { animate: false });
    leaflet.on("moveend", () => signal.aborted || void redraw());
    leaflet.once("dragstart zoomstart keydown", () => leaflet.on("moveend", rememberView));
    void redraw();
  });
  const rememberView = (): void => {
    const { lng, lat } = leaflet.getCenter();
    if (!signal.aborted) remember({ view: `${lng.toFixed(4)},${lat.toFixed(4)},${leaflet.getZoom()}` });
  };

  element.append(busy);
  fill(heading, title(source, state));
  showPlace();
  fill(
    root,
    el(
      "div",
      { class: "side" },
      heading,
      layerControl(source, state, update),
      legend,
      el(
        "div",
        { class: "settings" },
        limitControl(source, state, update),
        field("Place", stations),
        picker,
        downloadControl(api, source, () => state),
      ),
    ),
    element,
    slider(source.timeline, state.step, signal, (step) => update({ step })),
    panel.element,
  );
}
