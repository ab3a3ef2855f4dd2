// The Fits view: a network's fits, the form that starts one, or one fit.

import "./fits.css";
import { type Api, isRunning } from "../../api/client";
import { href } from "../../route";
import { badge, card, heading, statusBadge, table } from "../../ui/blocks";
import { type Child, el, fill } from "../../ui/dom";
import { moment, percent, timeLabel } from "../../ui/format";
import { emptyState, isAbort, noNetworkState } from "../../ui/states";
import type { Page } from "../page";
import { showFit } from "./detail";
import { type Fit, fitPath, fitTitle, STEPS } from "./fit";
import { fitForm } from "./form";

export async function render(page: Page): Promise<void> {
  const { root, api, network, params } = page;
  const id = params.get("fit");
  if (id) return showFit(page, id);
  if (!network) return fill(root, noNetworkState());
  if (network.variables.length === 0) {
    const upload = el("a", { class: "button primary", href: href("data") }, "Upload readings");
    return fill(
      root,
      emptyState("No readings to fit", "A fit estimates a model from a network's readings.", upload),
    );
  }
  const fits = await api.rows<Fit>("/v1/fits", { network: network.name });
  const showsForm = fits.length === 0 || params.has("new");
  const start = el("a", { class: "button primary", href: href("fits", { new: 1 }) }, "New fit");
  fill(
    root,
    heading(
      "Fits",
      "A fit estimates a model from one pollutant's readings. Maps and forecasts come from it.",
      !showsForm && start,
    ),
    showsForm && card("New fit", await fitForm(api, network)),
    fits.length > 0 && card(null, list(api, fits)),
  );
}

function list(api: Api, fits: Fit[]): HTMLElement {
  const period = ({ request: { from, to } }: Fit): string =>
    from || to
      ? `${from ? timeLabel(from) : "The start"} to ${to ? timeLabel(to) : "the end"}`
      : "All readings";
  return table<Fit>(
    [
      {
        title: "Fit",
        cell: (fit) => el("a", { class: "fit-link", href: href("fits", { fit: fit.id }) }, fitTitle(fit)),
      },
      { title: "Status", cell: (fit) => liveStatus(api, fit) },
      { title: "Values", cell: ({ request }) => STEPS[request.step ?? "day"] },
      { title: "Period", cell: period },
      { title: "Covariates", cell: ({ request }) => request.covariates?.join(", ") || "–" },
      { title: "Started", cell: (fit) => moment(fit.created_at) },
    ],
    fits,
  );
}

function liveStatus(api: Api, fit: Fit): Child {
  const cell = el("span", { class: "fit-status" });
  const show = ({ id, status, progress, converged }: Fit): void => {
    const map = status === "succeeded" && el("a", { href: href("map", { fit: id }) }, "Map");
    const doubt = converged === false && badge("not converged", "warn");
    fill(cell, statusBadge(status), doubt, status === "running" && percent(progress), map);
  };
  show(fit);
  if (isRunning(fit)) {
    api.watch(fitPath(fit.id), show).then(show, (error: unknown) => isAbort(error) || fill(cell, "Unknown"));
  }
  return cell;
}
