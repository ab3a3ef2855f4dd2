// One fit: its progress while it runs, then its results.

import { type Api, isRunning } from "../../api/client";
import { storedKey } from "../../api/key";
import { href, navigate } from "../../route";
import { card, heading, notice, stat } from "../../ui/blocks";
import { type Child, el, fill } from "../../ui/dom";
import { moment, number, timeLabel } from "../../ui/format";
import { confirmButton } from "../../ui/forms";
import { deferred, emptyState, followJob, messageOf } from "../../ui/states";
import type { Page } from "../page";
import { cancelButton } from "../reports/jobs";
import { diagnosis } from "./diagnosis";
import { drawCharts } from "./draws";
import { type FinishedFit, type Fit, fitPath, fitTitle, STEPS } from "./fit";
import { parameterTable } from "./parameters";
import { variograms } from "./variograms";

export async function showFit({ root, api }: Page, id: string): Promise<void> {
  let fit = await api.get<Fit>(fitPath(id));
  const title = (...actions: Child[]): HTMLElement => {
    const all = el("a", { href: href("fits", { network: fit.network }) }, "All fits");
    const about = ` · ${STEPS[fit.request.step ?? "day"]} in ${fit.network}, started ${moment(fit.created_at)}`;
    return heading(fitTitle(fit), [all, about], actions);
  };
  if (isRunning(fit)) {
    const progress = el("div", {});
    const patience = el("p", { class: "muted" }, "The fit goes on if you leave this page.");
    fill(root, title(cancelButton(api, fitPath(id), "fit")), card("Fitting", progress, patience));
    fit = await followJob<Fit>(api, fitPath(id), progress);
  }

  const remove =
    storedKey() &&
    confirmButton("Delete", "Delete this fit?", "Its maps and their links stop working.", async () => {
      await api.delete(fitPath(id));
      navigate("fits");
    });
  if (fit.status === "succeeded") {
    const map = el(
      "a",
      { class: "button primary", href: href("map", { network: fit.network, fit: id }) },
      "Open map",
    );
    return fill(root, title(remove, map), results(api, fit as FinishedFit));
  }
  const again = el("a", { class: "button primary", href: href("fits", { new: 1 }) }, "New fit");
  const ending =
    fit.status === "failed"
      ? emptyState("The fit failed", messageOf(fit.error), again)
      : emptyState("The fit was cancelled", "It has no results.", again);
  fill(root, title(remove), card(null, ending));
}

function results(api: Api, fit: FinishedFit): Child {
  const { sampler } = fit.details;
  const seconds = (Date.parse(fit.finished_at ?? "") - Date.parse(fit.started_at ?? "")) / 1000;
  const isSampled = Object.values(fit.parameters).some(({ ess }) => typeof ess === "number");
  return [
    el(
      "div",
      { class: "stats" },
      stat("Stations", number(fit.stations), `${number(fit.readings)} values in ${fit.unit}`),
      stat("From", timeLabel(fit.from), `to ${timeLabel(fit.to)}`),
      isSampled &&
        sampler &&
        stat("Draws", number(sampler.chains * sampler.draws_per_chain), `in ${sampler.chains} chains`),
      stat(
        "Took",
        seconds < 120 ? `${number(seconds, 2)} s` : `${number(seconds / 60, 2)} min`,
        `seed ${fit.seed}`,
      ),
    ),
    card(
      "Diagnostics",
      diagnosis(fit),
      fit.notes.map((note) => notice("neutral", note)),
    ),
    isSampled &&
      card(
        "Traces and posterior densities",
        deferred(() => drawCharts(api, fit), "Loading the draws…"),
      ),
    Object.keys(fit.parameters).length > 0 && card("Parameters", parameterTable(fit, isSampled)),
    card("Variograms", variograms(api, fit)),
  ];
}
