// The Exceedance view: modelled chances of breaking a limit, and the stations' measured compliance.

import "./exceedance.css";
import type { Schema } from "../../api/types";
import { href } from "../../route";
import { heading } from "../../ui/blocks";
import { el } from "../../ui/dom";
import { number, pollutantName } from "../../ui/format";
import { noNetworkState } from "../../ui/states";
import type { Fit } from "../fits/fit";
import type { Page } from "../page";
import { type JobOf, jobList, succeededJob } from "../reports/jobs";
import { periodLabel } from "../reports/parts";
import { compliance } from "./compliance";
import { exceedanceForm } from "./form";
import { report } from "./report";
import type { Exceedance, NamedStandard } from "./words";

export async function render(page: Page): Promise<void> {
  const { api, root, network, params } = page;
  const id = params.get("exceedance");
  if (id) {
    const exceedance = await succeededJob<Exceedance>(page, "exceedance", id);
    if (exceedance) root.append(...(await report(page, exceedance)));
    return;
  }
  if (!network) return root.append(noNetworkState());
  const standards = await api.rows<NamedStandard>("/v1/standards");
  const showsCompliance = params.get("tab") === "compliance";
  const tab = (label: string, name: string | null, isOpen: boolean): HTMLElement =>
    el("a", { href: href("exceedance", { tab: name }), ariaCurrent: isOpen ? "page" : null }, label);
  const top = [
    heading("Exceedance", "Where limits are broken, and how often."),
    el(
      "nav",
      { class: "exceedance-tabs no-print", ariaLabel: "Exceedance" },
      tab("Modelled maps", null, !showsCompliance),
      tab("Station compliance", "compliance", showsCompliance),
    ),
  ];
  if (showsCompliance) return root.append(...top, compliance(page, network, standards));
  const [fits, jobs] = await Promise.all([
    api.rows<Fit>("/v1/fits", { network: network.name }),
    api.rows<JobOf<Schema["ExceedanceRequest"]>>("/v1/exceedances", { network: network.name }),
  ]);
  const fitOf = (asked: Schema["ExceedanceRequest"]) => fits.find((fit) => fit.id === asked.fit)?.request;
  const title = (asked: Schema["ExceedanceRequest"]): string =>
    `${pollutantName(fitOf(asked)?.pollutant ?? "Values")} ${asked.standard ? `under ${asked.standard}` : `above ${number(asked.threshold)}`}`;
  root.append(
    ...top,
    await exceedanceForm(page, network, fits, standards),
    jobList("exceedance", jobs, title, [
      { title: "Model", cell: ({ request }) => fitOf(request)?.model ?? "–" },
      { title: "Period", cell: ({ request }) => periodLabel(request.from, request.to) },
    ]),
  );
}
