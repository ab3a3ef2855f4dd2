// The time slider, with buttons to step and to play.

import { button } from "../../ui/controls";
import { el } from "../../ui/dom";
import type { Timeline } from "./timeline";

const FRAME_MILLISECONDS = 600;

/** `go` resolves once the step is drawn, so playing never outruns the service. */
export function slider(
  timeline: Timeline,
  first: number,
  signal: AbortSignal,
  go: (step: number) => Promise<void>,
): HTMLElement {
  const range = el("input", { type: "range", min: "0", max: String(timeline.last), ariaLabel: "Time" });
  const day = (step: number): string => timeline.time(step).slice(0, 10);
  const date = el("input", { type: "date", ariaLabel: "Date", min: day(0), max: day(timeline.last) });
  const display = (step: number): void => {
    range.valueAsNumber = step;
    range.ariaValueText = timeline.label(step) + (step > timeline.lastObserved ? ", forecast" : "");
    if (document.activeElement !== date) date.value = day(step);
  };
  const move = (step: number): Promise<void> => {
    display(timeline.clamp(step));
    return go(timeline.clamp(step));
  };
  range.oninput = () => move(range.valueAsNumber);
  date.onchange = () => {
    const clock = timeline.time(range.valueAsNumber).slice(10);
    if (date.value && date.validity.valid) void move(timeline.indexOf(date.value + clock));
  };
  display(first);

  let playing: object | null = null;
  const setPlaying = (run: object | null): void => {
    playing = run;
    play.ariaPressed = String(run !== null);
  };
  const toggle = async (): Promise<void> => {
    if (playing) return setPlaying(null);
    const run = {};
    setPlaying(run);
    while (playing === run && !signal.aborted) {
      const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MILLISECONDS));
      await Promise.all([move((range.valueAsNumber + 1) % (timeline.last + 1)), pause]);
      if (range.valueAsNumber === timeline.last) setPlaying(null);
    }
  };
  const iconButton = (icon: string, label: string, action: () => unknown): HTMLButtonElement =>
    Object.assign(button(el("i", { class: `icon ${icon}` }), action, icon === "play" ? "primary" : "plain"), {
      ariaLabel: label,
      title: label,
    });
  const play = iconButton("play", "Play", toggle);
  setPlaying(null);

  const observed = `${(100 * (timeline.lastObserved + 0.5)) / timeline.last}%`;
  return el(
    "div",
    { class: "slider" },
    play,
    iconButton("earlier", "Earlier", () => move(range.valueAsNumber - 1)),
    date,
    iconButton("later", "Later", () => move(range.valueAsNumber + 1)),
    el(
      "div",
      { class: "track", style: { "--observed": observed } },
      range,
      el("span", {}, timeline.label(0)),
      el("span", { class: "forecast" }, `Forecast to ${timeline.label(timeline.last)}`),
    ),
  );
}
