// The controls beside the map: the layer, the limit, the index and downloads.

import type { Api } from "../../api/client";
import { GRID_FILES } from "../../map/files";
import { notice } from "../../ui/blocks";
import { button, field, segmented, select } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { number } from "../../ui/format";
import { isAbort, messageOf } from "../../ui/states";
import { mapQuery } from "./frames";
import type { Source } from "./source";
import { layersOf, type State, type Update } from "./state";

export function layerControl(source: Source, state: State, update: Update): HTMLElement {
  const indices = source.indices.map(({ name, title }) => ({ value: name, label: title }));
  const index = select(indices, state.index, (name) => update({ index: name }));
  index.ariaLabel = "Air-quality index";
  index.hidden = state.layer !== "category";
  const layers = segmented("Layer", layersOf(source), state.layer, (layer) => {
    index.hidden = layer !== "category";
    void update({ layer: layer as State["layer"] });
  });
  return el("div", { class: "layers" }, layers, index);
}

/** A standard's limit, or a typed one. Each control follows the other. */
export function limitControl({ limits, fit }: Source, state: State, update: Update): HTMLElement {
  const standardAt = (threshold: number | null): string =>
    limits.find(({ level }) => level === threshold)?.name ?? "";
  const typed = el("input", { type: "number", step: "any", value: String(state.threshold ?? "") });
  const options = limits.map(({ name, title, level }) => ({
    value: name,
    label: `${number(level)}: ${title}`,
  }));
  const standard = select(
    [...options, { value: "", label: "Your own" }],
    standardAt(state.threshold),
    (name) => {
      const limit = limits.find((one) => one.name === name);
      if (!limit) return typed.focus();
      typed.valueAsNumber = limit.level;
      void update({ threshold: limit.level });
    },
  );
  typed.onchange = () => {
    const threshold = Number.isFinite(typed.valueAsNumber) ? typed.valueAsNumber : null;
    standard.value = standardAt(threshold);
    void update({ threshold });
  };
  return el(
    "div",
    { class: "limit" },
    field(`Limit, ${fit.unit}`, typed),
    limits.length > 0 && field("Standard", standard),
  );
}

/** Files of the whole domain, at the time and limit that `current` has when one is asked for. */
export function downloadControl(api: Api, source: Source, current: () => State): HTMLElement {
  const failure = el("div", {});
  const buttons = GRID_FILES.map(({ format, label, extension }) => {
    const control = button(label, async () => {
      const state = current();
      const isCategory = state.layer === "category";
      const query = {
        ...mapQuery(source, state),
        format,
        index: isCategory ? state.index : null,
        layer: format === "png" ? (isCategory ? "median" : state.layer) : null,
      };
      const time = source.timeline.time(state.step).slice(0, 13);
      const name = `${source.request.network}-${source.request.pollutant}-${time}.${extension}`;
      fill(failure);
      control.disabled = true;
      await api.download(`${source.path}/map`, query, name).catch((error: unknown) => {
        if (!isAbort(error)) fill(failure, notice("bad", messageOf(error)));
      });
      control.disabled = false;
    });
    return control;
  });
  return el(
    "div",
    { class: "field downloads no-print", role: "group", ariaLabel: "Download this map" },
    el("span", {}, "Download this map"),
    el("div", { class: "row" }, buttons),
    failure,
  );
}
