// What a view shows when it is empty, waiting or has failed.

import type { Api } from "../api/client";
import { askForKey, storedKey } from "../api/key";
import type { Schema } from "../api/types";
import { href } from "../route";
import { button } from "./controls";
import { type Child, el, fill } from "./dom";
import { percent } from "./format";

export function emptyState(title: string, explanation: Child, ...actions: Child[]): HTMLElement {
  return el(
    "div",
    { class: "state" },
    el("h2", {}, title),
    el("p", {}, explanation),
    el("div", { class: "row" }, actions),
  );
}

export function noNetworkState(): HTMLElement {
  const upload = el("a", { class: "button primary", href: href("data") }, "Upload readings");
  return storedKey()
    ? emptyState("No network yet", "Start with a file of station readings.", upload)
    : emptyState(
        "No public network",
        "Enter a key to see private networks, or start with a file of station readings.",
        button("Enter key", askForKey),
        upload,
      );
}

export function loadingState(text = "Loading…"): HTMLElement {
  return el("div", { class: "state loading", role: "status" }, el("div", { class: "spinner" }), text);
}

export function errorState(error: unknown, retry?: () => unknown): HTMLElement {
  const state = emptyState("That did not work", messageOf(error), retry && button("Try again", retry));
  state.classList.add("failed");
  state.role = "alert";
  return state;
}

export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

/** An element that shows a spinner, then what `build` returns or why it failed. */
export function deferred(build: () => Promise<Child>, waiting?: string): HTMLElement {
  const slot = el("div", { class: "stack" });
  const run = async (): Promise<void> => {
    fill(slot, loadingState(waiting));
    try {
      fill(slot, await build());
    } catch (error) {
      if (!isAbort(error)) fill(slot, errorState(error, run));
    }
  };
  void run();
  return slot;
}

/** Shows a job's progress in `slot` until the job ends, whichever way it ends. */
export function followJob<Job extends Pick<Schema["Job"], "status" | "progress">>(
  api: Api,
  path: string,
  slot: HTMLElement,
): Promise<Job> {
  const bar = el("progress", { max: 1, ariaLabel: "Progress" });
  const words = el("span", { class: "muted" });
  const display = el("div", { class: "job-progress" }, bar, words);
  return api.watch<Job>(path, (job) => {
    if (display.parentNode !== slot) fill(slot, display);
    bar.value = job.progress;
    words.textContent = job.status === "queued" ? "Waiting for a worker" : percent(job.progress);
  });
}
