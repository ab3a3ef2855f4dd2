// Takes a file, shows what a dry run understood, and stores it once confirmed.

import type { Api } from "../../api/client";
import { requireKey } from "../../api/key";
import type { Query } from "../../api/query";
import { href } from "../../route";
import { card, notice } from "../../ui/blocks";
import { button } from "../../ui/controls";
import { el, fill } from "../../ui/dom";
import { number } from "../../ui/format";
import { isAbort, loadingState, messageOf } from "../../ui/states";
import { type Kind, optionsForm } from "./options";
import { type Report, understood } from "./report";

const ZONES: Record<Kind, { title: string; hint: string }> = {
  stations: { title: "Stations file", hint: "Columns station, lon and lat, then any attributes" },
  readings: { title: "Readings file", hint: "Columns station, time and pollutants, or an agency's export" },
};

export function uploader(api: Api, path: string, onStored: () => void): HTMLElement {
  const slot = el("div", { class: "stack", tabIndex: -1 });
  const zones = el(
    "div",
    { class: "drop-zones" },
    (["stations", "readings"] as const).map((kind) =>
      dropZone(kind, (file) => {
        zones.hidden = true;
        fill(
          slot,
          review(api, `${path}/${kind}`, kind, file, (stored) => close(kind, stored)),
        );
        slot.focus({ preventScroll: true });
      }),
    ),
  );
  const close = (kind: Kind, stored: Report | null): void => {
    zones.hidden = false;
    fill(slot, stored && receipt(kind, stored));
    slot.focus({ preventScroll: true });
    if (stored) onStored();
  };
  return card("Add a file", slot, zones);
}

function dropZone(kind: Kind, onFile: (file: File) => void): HTMLElement {
  const { title, hint } = ZONES[kind];
  // The input covers the zone, so the browser itself handles drops, clicks and keys.
  const input = el("input", { type: "file", ariaLabel: title, title: "" });
  const zone = el(
    "div",
    { class: "drop-zone" },
    input,
    el("strong", {}, title),
    el("span", {}, hint),
    el("small", {}, "Drop or ", el("u", {}, "choose"), " CSV, JSON, Excel or Parquet"),
  );
  input.ondragenter = () => zone.classList.add("over");
  input.ondragleave = input.ondrop = () => zone.classList.remove("over");
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) onFile(file);
  };
  return zone;
}

function review(
  api: Api,
  url: string,
  kind: Kind,
  file: File,
  onClose: (stored: Report | null) => void,
): HTMLElement {
  const result = el("div", { class: "stack", ariaLive: "polite" });
  let attempt = new AbortController();
  /** The options of the report on show, so that what is stored is what was seen. */
  let checked: Query = {};

  const send = async (waiting: string, query: Query): Promise<Report | null> => {
    attempt.abort();
    attempt = new AbortController();
    confirm.disabled = true;
    fill(result, loadingState(waiting));
    try {
      await requireKey();
      return await api.until(attempt.signal).post<Report>(url, file, query);
    } catch (error) {
      if (isAbort(error)) return null;
      fill(result, notice("bad", messageOf(error)));
      options.open = true;
      return null;
    }
  };
  const check = async (query: Query): Promise<void> => {
    const report = await send("Reading the file…", { ...query, dry_run: true });
    if (!report) return;
    checked = query;
    fill(result, understood(report));
    confirm.disabled = false;
  };
  const store = async (): Promise<void> => {
    // Hanging up would not stop the service from storing the file.
    controls.disabled = true;
    const report = await send("Storing…", checked);
    controls.disabled = false;
    if (report) onClose(report);
  };
  const discard = (): void => {
    attempt.abort();
    onClose(null);
  };

  const confirm = button("Confirm upload", store, "primary");
  const options = optionsForm(kind, check);
  options.oninput = () => {
    confirm.disabled = true;
  };
  const controls = el(
    "fieldset",
    { class: "stack" },
    options,
    el("div", { class: "row" }, confirm, button("Discard", discard)),
  );
  void check({});
  const size = `${number(file.size / 1000)} kB of ${kind}. Nothing is stored until you confirm.`;
  return el(
    "div",
    { class: "stack" },
    el("div", {}, el("h3", {}, file.name), el("p", { class: "muted" }, size)),
    result,
    controls,
  );
}

function receipt(kind: Kind, { inserted, updated }: Report): HTMLElement {
  if (inserted + updated === 0) return notice("info", `The file has no new or changed ${kind}.`);
  const next = kind === "readings" && el("a", { href: href("fits", { new: 1 }) }, "Fit a model");
  return notice("good", `Stored ${number(inserted)} new and ${number(updated)} changed ${kind}. `, next);
}
