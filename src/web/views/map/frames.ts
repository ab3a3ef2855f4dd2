// Fetches what one step's picture needs, and keeps recent answers so that going back costs nothing.

import { type Api, networkPath } from "../../api/client";
import { type Query, withQuery } from "../../api/query";
import type { Schema } from "../../api/types";
import { type Box, onEarth } from "../../map/grid";
import type { Legend } from "../../map/legend";
import { type Doubt, loadDoubt } from "./doubt";
import { ESTIMATE_COVARIATES, onMap, type Source, type TileJson } from "./source";
import type { State } from "./state";

export interface Frame {
  /** Null while the domain is out of sight. */
  grid: Schema["Map"] | null;
  readings: Map<string, number>;
  doubt: Doubt;
  legend: Legend;
}

/** The part of the domain that is in sight, and its size in pixels. */
export interface Sight {
  box: Box;
  width: number;
  height: number;
}

const KEPT_REPLIES = 48;
const PIXELS_PER_CELL = 4;
const MOST_CELLS = 200;

/** In coarse steps, so that a small change of size asks for the same map. */
function cellsFor(pixels: number): number {
  return Math.min(MOST_CELLS, 20 * Math.ceil(Math.max(pixels, 1) / PIXELS_PER_CELL / 20));
}

export function mapQuery({ timeline }: Source, { step, threshold }: State): Query {
  return { time: timeline.time(step), threshold, ...ESTIMATE_COVARIATES };
}

export function readingsOf(api: Api, { request }: Source, query: Query): Promise<Schema["ReadingRow"][]> {
  const { network, pollutant, step, completeness } = request;
  return api.rows(`${networkPath(network)}/readings`, { pollutant, step, completeness, ...query });
}

export class Frames {
  private readonly kept = new Map<string, unknown>();

  private lastStep: number | null = null;
  private ahead: { step: number; done: Promise<unknown> } | null = null;

  /** `lasting` serves the fetching ahead, which outlives the request that prompts it. */
  constructor(
    private readonly source: Source,
    private readonly lasting: Api,
  ) {}

  /** While the user moves step by step, the next frame is fetched as this one is painted. */
  async load(api: Api, state: State, sight: Sight | null): Promise<Frame> {
    if (this.ahead?.step === state.step) await this.ahead.done;
    const frame = await this.fetch(api, state, sight);
    const stride = state.step - (this.lastStep ?? state.step);
    const step = state.step + stride;
    this.lastStep = state.step;
    if (Math.abs(stride) === 1 && step >= 0 && step <= this.source.timeline.last) {
      // A failure is met again, and shown, if the user gets there.
      this.ahead = { step, done: this.fetch(this.lasting, { ...state, step }, sight).catch(() => null) };
    }
    return frame;
  }

  private async fetch(api: Api, state: State, sight: Sight | null): Promise<Frame> {
    const { path, timeline } = this.source;
    const { layer, threshold, index } = state;
    const style = withQuery(`${path}/tilejson`, {
      layer,
      threshold,
      index: layer === "category" ? index : null,
    });
    const own = this.stations(api, state.step);
    // A forecast is measured against the last step with data, so its hatching grows with the horizon.
    const yardstick = state.step > timeline.lastObserved ? this.stations(api, timeline.lastObserved) : own;
    const [grid, { readings }, { doubt }, { legend }] = await Promise.all([
      sight && this.grid(api, state, sight),
      own,
      yardstick,
      this.keep(style, () => api.get<TileJson>(style)),
    ]);
    return { grid, legend, readings, doubt };
  }

  private stations(api: Api, step: number): Promise<Pick<Frame, "readings" | "doubt">> {
    const time = this.source.timeline.time(step);
    return this.keep(time, async () => {
      const rows = await readingsOf(api, this.source, { from: time, to: time });
      const readings = new Map(rows.map(({ station, value }) => [station, value]));
      return { readings, doubt: await loadDoubt(api, this.source, time, readings) };
    });
  }

  private grid(api: Api, state: State, { box, width, height }: Sight): Promise<Schema["Map"]> {
    const url = withQuery(`${this.source.path}/map`, {
      ...mapQuery(this.source, state),
      bbox: [onEarth(box[0]), box[1], onEarth(box[2]), box[3]].join(),
      nx: cellsFor(width),
      ny: cellsFor(height),
    });
    return this.keep(url, async () => {
      const grid = await api.get<Schema["Map"]>(url);
      return { ...grid, lon: grid.lon.map((lon) => onMap(this.source, lon)) };
    });
  }

  private async keep<Reply>(key: string, fetch: () => Promise<Reply>): Promise<Reply> {
    const reply = (this.kept.get(key) as Reply | undefined) ?? (await fetch());
    // A Map iterates in order of insertion, so its first key is the one unused for longest.
    this.kept.delete(key);
    this.kept.set(key, reply);
    const [oldest] = this.kept.keys();
    if (oldest && this.kept.size > KEPT_REPLIES) this.kept.delete(oldest);
    return reply;
  }
}
