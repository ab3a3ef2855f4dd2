// One station's episodes: its transitions, its times in each state, and what comes next.

import { card, notice, table } from "../../ui/blocks";
import { chart } from "../../ui/chart";
import { type Child, el } from "../../ui/dom";
import { number, percent, timeLabel } from "../../ui/format";
import { caption, counted, meter } from "../reports/parts";
import { type Chain, type Station, share, shareEstimate, timeEstimate } from "./states";

export function oneStation(chain: Chain, row: Station): Child {
  const { noun, top, episodes } = chain;
  const intervals = `${percent(episodes.level)} intervals`;
  const matrix = chain.matrix((from, to) => [
    row.transition[from]?.[to] ?? null,
    `${share(row.lower.transition[from]?.[to])} to ${share(row.upper.transition[from]?.[to])}`,
  ]);
  const seen = row.counts.flat().reduce((sum, count) => sum + count, 0);
  return [
    summary(chain, row),
    el(
      "div",
      { class: "columns" },
      card(
        `From one ${noun} to the next`,
        matrix,
        caption(
          `Chances with ${intervals}, from ${counted(seen, "transition")} here and what the other stations show.`,
        ),
      ),
      card(`How long a spell ${chain.worst} lasts`, spellLengths(chain, row)),
    ),
    card(
      "Time in each state",
      table<number>(
        [
          { title: "State", cell: (state) => `${chain.labels[state]} ${chain.unit}` },
          {
            title: "Long-run share",
            cell: (state) =>
              meter(
                row.steady_state[state] ?? 0,
                shareEstimate(row, (all) => all.steady_state[state]),
              ),
          },
          {
            title: `Mean stay (${noun}s)`,
            cell: (state) => timeEstimate(row, (all) => all.residence[state]),
          },
          {
            title: `Return time (${noun}s)`,
            cell: (state) => timeEstimate(row, (all) => all.return_time[state]),
          },
          {
            title: `Wait until ${chain.worst} (${noun}s)`,
            cell: (state) =>
              state === top ? "–" : timeEstimate(row, (all) => all.first_passage[state]?.[top]),
          },
        ],
        chain.states,
      ),
      caption(
        `Times are posterior medians, with ${intervals}. The return time is the mean gap from one ${noun} in a state to the next such ${noun}, within a spell or not.`,
      ),
    ),
    card(
      `Outlook from ${timeLabel(row.last_time)}, which was ${chain.labels[row.last_state]?.toLowerCase()} ${chain.unit}`,
      table<number>(
        [
          { title: "Ahead", cell: (index) => counted(episodes.horizons[index] ?? 0, noun) },
          ...chain.labels.map((title, to) => ({
            title,
            cell: (index: number) => shareEstimate(row, (all) => all.forecast[index]?.[row.last_state]?.[to]),
          })),
        ],
        [...episodes.horizons.keys()],
      ),
    ),
  ];
}

function summary(chain: Chain, row: Station): HTMLElement {
  const { top, noun, worst } = chain;
  const neverLeft = row.counts[top]?.every((count) => count === 0);
  const stay = row.median.residence[top];
  return card(
    null,
    el(
      "h2",
      { class: "verdict-lead" },
      neverLeft
        ? `${row.station} has no spell ${worst} to learn from.`
        : `At ${row.station}, a spell ${worst} lasts about ${chain.duration(stay)}.`,
    ),
    el(
      "p",
      { class: "verdict-text" },
      neverLeft
        ? "Its figures for that state come from the network's prior, not from its own readings."
        : `In the long run, ${share(row.steady_state[top])} of ${noun}s are that high, and the chance that one is followed by another is ${share(row.transition[top]?.[top])}. From the lowest state (${chain.lowest}), the mean wait for a spell is about ${chain.duration(row.median.first_passage[0]?.[top])}.`,
    ),
    row.order?.best === 2 &&
      notice("warn", `The air here remembers more than one ${noun}, so the intervals are likely too narrow.`),
  );
}

function spellLengths({ top, noun, worst, episodes }: Chain, row: Station): Child {
  const chances = row.residence_distribution[top] ?? [];
  if (chances.every((chance) => chance === null))
    return caption("No station has such a spell to learn from.");
  const shown = Math.max(5, chances.findLastIndex((chance) => (chance ?? 0) >= 0.002) + 1);
  const inPercent = (values: (number | null)[] = []) =>
    values.slice(0, shown).map((chance) => (chance === null ? null : 100 * chance));
  const values = inPercent(chances);
  return [
    chart({
      description: `The chance that a spell ${worst} lasts each number of ${noun}s`,
      x: values.map((_, index) => index + 1),
      series: [{ label: "Share of spells", values, kind: "line+points" }],
      bands: [
        {
          label: `${percent(episodes.level)} interval`,
          lower: inPercent(row.lower.residence_distribution[top]),
          upper: inPercent(row.upper.residence_distribution[top]),
        },
      ],
      xLabel: `Length (${noun}s)`,
      yLabel: "Share of spells (%)",
      yRange: [0, null],
      height: 230,
      adjust: ({ axes }) => {
        if (axes?.[0]) axes[0].incrs = [1, 2, 3, 6, 12];
      },
    }),
    caption(`${number(values[0], 2)}% of spells end after one ${noun}.`),
  ];
}
