// The Validation view: start a comparison of models, or read one's report.

import "./validation.css";
import type { Schema } from "../../api/types";
import { href } from "../../route";
import { heading } from "../../ui/blocks";
import { el } from "../../ui/dom";
import { pollutantName } from "../../ui/format";
import { emptyState, noNetworkState } from "../../ui/states";
import type { Page } from "../page";
import { type JobOf, jobList, succeededJob } from "../reports/jobs";
import { periodLabel } from "../reports/parts";
import { validationForm } from "./form";
import { report } from "./report";
import { schemeLabel, type Validation } from "./words";

export async function render(page: Page): Promise<void> {
  const { api, root, network, params } = page;
  const id = params.get("validation");
  if (id) {
    const validation = await succeededJob<Validation>(page, "validation", id);
    if (validation) root.append(...report(page, validation));
    return;
  }
  if (!network) return root.append(noNetworkState());
  const jobs = await api.rows<JobOf<Schema["ValidationRequest"]>>("/v1/validations", {
    network: network.name,
  });
  const upload = el("a", { class: "button primary", href: href("data") }, "Upload readings");
  root.append(
    heading("Validation", "Hide some readings, predict them with each model, and see which to trust."),
    network.variables.length === 0
      ? emptyState("No readings yet", "A validation needs readings to hold out.", upload)
      : validationForm(page, network),
    jobList("validation", jobs, (asked) => `${pollutantName(asked.pollutant)}: ${asked.models.join(", ")}`, [
      { title: "Scheme", cell: ({ request }) => schemeLabel(request.scheme) },
      { title: "Period", cell: ({ request }) => periodLabel(request.from, request.to) },
    ]),
  );
}
