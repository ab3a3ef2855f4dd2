// Episodes across the stations: the pooled transitions, the typical station, and a ranking.

import type { Query } from "../../api/query";
import { href } from "../../route";
import { card, notice, table } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { number, percent } from "../../ui/format";
import { caption, meter } from "../reports/parts";
import { type Chain, type Figure, type Station, share, shareEstimate, timeEstimate } from "./states";

/** The median over stations. An unbounded time counts as the longest, and an unbounded median is null. */
function typical(rows: Station[], figure: Figure): number | null {
  const sorted = Float64Array.from(rows, (row) => figure(row.median) ?? Number.POSITIVE_INFINITY).sort();
  const middle = ((sorted[(rows.length - 1) >> 1] ?? 0) + (sorted[rows.length >> 1] ?? 0)) / 2;
  return Number.isFinite(middle) ? middle : null;
}

export function acrossStations(chain: Chain, rows: Station[], question: Query): Child {
  const { top, noun, worst } = chain;
  const stay: Figure = (all) => all.residence[top];
  const wait: Figure = (all) => all.first_passage[0]?.[top];
  const topShare = (row: Station): number => row.steady_state[top] ?? 0;
  const ranked = rows.toSorted((a, b) => topShare(b) - topShare(a));
  const highest = ranked[0] ? topShare(ranked[0]) : 1;
  const count = (from: number, to: number): number =>
    rows.reduce((sum, row) => sum + (row.counts[from]?.[to] ?? 0), 0);
  const leaving = (from: number): number => chain.states.reduce((sum, to) => sum + count(from, to), 0);
  const longMemories = rows.filter(({ order }) => order?.best === 2).length;
  const typicalTime = (figure: Figure): string => {
    const steps = typical(rows, figure);
    return steps === null ? "Unknown" : chain.duration(steps);
  };
  const findings = [
    `At the typical station, a spell ${worst} lasts about ${chain.duration(typical(rows, stay))}.`,
    `From the lowest state (${chain.lowest}), the mean wait for one is about ${chain.duration(typical(rows, wait))}. ${ranked[0]?.station} has the most such ${noun}s: ${share(highest)} in the long run.`,
  ];
  const [lead, text] =
    leaving(top) > 0 ? findings : [`No station has a spell ${worst} to learn from.`, "Try lower breaks."];
  return [
    card(
      null,
      el("h2", { class: "verdict-lead" }, lead),
      el("p", { class: "verdict-text" }, text),
      longMemories > 0 &&
        notice(
          "warn",
          `At ${longMemories} of ${rows.length} stations the air remembers more than one ${noun}, so their intervals are likely too narrow.`,
        ),
    ),
    el(
      "div",
      { class: "columns" },
      card(
        `From one ${noun} to the next`,
        chain.matrix((from, to) => [
          leaving(from) > 0 ? count(from, to) / leaving(from) : null,
          `${number(count(from, to))} seen`,
        ]),
        caption(
          "All stations' transitions, pooled. Choose a station for its own chances and their intervals.",
        ),
      ),
      card(
        "The typical station",
        table<number>(
          [
            { title: "State", cell: (state) => `${chain.labels[state]} ${chain.unit}` },
            {
              title: "Long-run share",
              cell: (state) => {
                const part = typical(rows, (all) => all.steady_state[state]);
                return meter(part ?? 0, share(part));
              },
            },
            {
              title: "Mean stay",
              cell: (state) => typicalTime((all) => all.residence[state]),
              numeric: true,
            },
            {
              title: "Return time",
              cell: (state) => typicalTime((all) => all.return_time[state]),
              numeric: true,
            },
          ],
          chain.states,
        ),
        caption(
          `Medians over the stations, so the shares need not add up. The return time is the mean gap from one ${noun} in a state to the next such ${noun}, within a spell or not.`,
        ),
      ),
    ),
    leaving(top) > 0 &&
      card(
        `Stations by their time ${worst}`,
        table<Station>(
          [
            {
              title: "Station",
              cell: ({ station }) => el("a", { href: href("episodes", { ...question, station }) }, station),
            },
            {
              title: "Long-run share",
              cell: (row) =>
                meter(
                  topShare(row) / highest,
                  shareEstimate(row, (all) => all.steady_state[top]),
                ),
            },
            { title: `Mean spell (${noun}s)`, cell: (row) => timeEstimate(row, stay) },
            {
              title: `Return time (${noun}s)`,
              cell: (row) => timeEstimate(row, (all) => all.return_time[top]),
            },
            { title: `Wait from the lowest state (${noun}s)`, cell: (row) => timeEstimate(row, wait) },
          ],
          ranked,
        ),
        caption(
          `Times are posterior medians, with ${percent(chain.episodes.level)} intervals. They take every season as alike: set the dates to look at one.`,
        ),
      ),
  ];
}
