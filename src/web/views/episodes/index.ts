// The Episodes view: how long each state of the air lasts at the stations, and how soon it returns.

import "./episodes.css";
import { networkPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { change, href, remember } from "../../route";
import { card, heading, notice } from "../../ui/blocks";
import { field, select } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { deferred, emptyState, noNetworkState } from "../../ui/states";
import type { Page } from "../page";
import { actionButton } from "../reports/jobs";
import { STEP_OPTIONS, variableOptions } from "../reports/parts";
import { acrossStations } from "./network";
import { Chain } from "./states";
import { oneStation } from "./station";

type Question = Record<"pollutant" | "step" | "breaks" | "from" | "to", string>;

/** The service has its own breaks for these. */
const INDICES = ["api", "aqi"];

export async function render(page: Page): Promise<void> {
  const { root, network, params } = page;
  if (!network) return root.append(noNetworkState());
  const title = heading("Episodes", "How long bad air lasts at a station, and how soon it comes back.");
  const variables = variableOptions(network);
  if (!variables[0]) {
    const upload = el("a", { class: "button primary", href: href("data") }, "Upload readings");
    return root.append(
      title,
      emptyState("No readings yet", "Episodes come from a network's readings.", upload),
    );
  }
  const pollutant = params.get("pollutant") ?? variables[0].value;
  const step = params.get("step") ?? "day";
  const unit = network.variables.find(({ name }) => name === pollutant)?.unit;
  const breaks = params.get("breaks") ?? (await suggestedBreaks(page, pollutant, step, unit));
  const question = { pollutant, step, breaks, from: params.get("from") ?? "", to: params.get("to") ?? "" };
  remember(question);
  root.append(
    title,
    form(network, question, unit),
    breaks || INDICES.includes(pollutant)
      ? deferred(
          () => answer(page, `${networkPath(network.name)}/episodes`, question),
          "Counting transitions…",
        )
      : emptyState(
          "Choose the breaks",
          "They sort each value into a state: 25, 50 gives low, middle and high.",
        ),
  );
}

/** The strictest limit that any standard sets for this step, and half of it. */
async function suggestedBreaks({ api }: Page, pollutant: string, step: string, unit?: string | null) {
  const levels = (await api.rows<Schema["Standard"]>("/v1/standards"))
    .flatMap(({ limits }) => limits)
    .filter(
      (limit) =>
        limit.pollutant === pollutant && limit.averaging === step && (limit.unit ?? "µg/m³") === unit,
    )
    .map(({ level }) => level);
  const strictest = Math.min(...levels);
  return levels.length > 0 ? `${strictest / 2},${strictest}` : "";
}

function form(network: Schema["NetworkDetails"], question: Question, unit?: string | null): HTMLElement {
  const breaks = el("input", { value: question.breaks.replaceAll(",", ", ") });
  const breaksField = field(unit ? `Breaks (${unit})` : "Breaks", breaks);
  // Breaks are in one variable's unit, so they do not carry over to another.
  const pollutant = select(variableOptions(network), question.pollutant, () => {
    breaks.value = "";
    breaksField.firstElementChild?.replaceChildren("Breaks");
  });
  const step = select(STEP_OPTIONS, question.step);
  const from = el("input", { type: "date", value: question.from });
  const to = el("input", { type: "date", value: question.to });
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    change({
      pollutant: pollutant.value,
      step: step.value,
      breaks: breaks.value
        .split(/[\s,;]+/)
        .filter(Boolean)
        .join(","),
      from: from.value,
      to: to.value,
    });
  };
  return card(
    null,
    el(
      "form",
      { class: "episode-form", onsubmit },
      field("Pollutant", pollutant),
      field("Step", step),
      breaksField,
      field("From", from),
      field("To", to),
      el("button", { class: "button primary" }, "Show episodes"),
    ),
  );
}

async function answer({ api, params }: Page, path: string, question: Question): Promise<Child> {
  const episodes = await api.get<Schema["Episodes"]>(path, question);
  const rows = episodes.next
    ? [...episodes.rows, ...(await api.rows<Schema["StationEpisodes"]>(episodes.next))]
    : episodes.rows;
  const chain = new Chain(episodes);
  // The reply's own warnings speak of its fields and of means, which this view does not show.
  const warnings = episodes.prior.stations.map(
    (count, state) =>
      count < 2 &&
      notice(
        "warn",
        `${count === 0 ? "No station has" : "Only one station has"} values to learn from in the state ${chain.labels[state]?.toLowerCase()}, so its figures are little more than guesses.`,
      ),
  );
  const body = el("div", { class: "stack" });
  const names = rows.map(({ station }) => station);
  const choice = select(
    [{ value: "", label: `All ${rows.length} stations` }, ...names],
    params.get("station"),
    draw,
  );
  function draw(): void {
    remember({ station: choice.value });
    const row = rows.find(({ station }) => station === choice.value);
    fill(body, row ? oneStation(chain, row) : acrossStations(chain, rows, question));
  }
  draw();
  const download = actionButton("Download CSV", () =>
    api.download(path, { ...question, station: choice.value, format: "csv" }, "episodes.csv"),
  );
  return [el("div", { class: "report-bar" }, field("Station", choice), download), warnings, body];
}
