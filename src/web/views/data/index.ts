// The Data view: a network's uploads and gaps, or the form that creates a network.

import "./data.css";
import { networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { href } from "../../route";
import { card, heading, notice, stat } from "../../ui/blocks";
import { el, fill } from "../../ui/dom";
import { number, pollutantName } from "../../ui/format";
import { deferred } from "../../ui/states";
import type { Page } from "../page";
import { gaps } from "./gaps";
import { history } from "./history";
import { networkForm } from "./network-form";
import { uploader } from "./upload";

export async function render(page: Page): Promise<void> {
  const { root, api, network, params } = page;
  if (!network || params.has("new")) {
    root.append(
      heading("New network", "A network is a set of stations that share a clock. Its files come next."),
      networkForm(api, network !== null),
    );
    return;
  }
  const path = networkPath(network.name);
  const [summary, stored] = [el("div", { class: "stack" }), el("div", { class: "stack" })];
  const refresh = (): void => {
    const latest = api.get<Schema["NetworkDetails"]>(path);
    fill(
      summary,
      deferred(async () => overview(await latest, await api.rows(`${path}/stations`))),
    );
    fill(
      stored,
      card(
        "Gaps",
        deferred(async () => gaps(api, await latest)),
      ),
      card(
        "Uploads",
        deferred(() => history(api, path, refresh)),
      ),
    );
  };
  const newNetwork = el("a", { class: "button", href: href("data", { new: 1 }) }, "New network");
  root.append(
    heading("Data", `${network.name} · ${network.public ? "anyone can read it" : "private"}`, newNetwork),
    summary,
    uploader(api, path, refresh),
    stored,
  );
  refresh();
}

function overview(network: Schema["NetworkDetails"], stations: Schema["StationRow"][]): HTMLElement[] {
  const unplaced = stations.filter(({ lon }) => typeof lon !== "number").length;
  const names = network.variables.map(({ name }) => pollutantName(name));
  const figures = el(
    "div",
    { class: "stats" },
    stat("Stations", number(stations.length), `${number(stations.length - unplaced)} with a position`),
    stat("Variables", names.length, names.slice(0, 6).join(", ") + (names.length > 6 ? ", …" : "")),
    stat("Time zone", network.time_zone, "Days begin on this clock"),
  );
  const advice = "Stations without a position stay out of fits. A stations file gives them one.";
  return unplaced > 0 ? [figures, notice("warn", advice)] : [figures];
}
