// A model's steps, from its first to the end of the forecast, and their times as the API spells them.

import type { Schema } from "../../api/types";
import { timeLabel } from "../../ui/format";

const HOUR = 3_600_000;

const STEPS: Record<Schema["Step"], { name: string; forecast: number; hours?: number; months?: number }> = {
  hour: { name: "Hourly mean", forecast: 48, hours: 1 },
  day: { name: "Daily mean", forecast: 7, hours: 24 },
  daily_max_8h: { name: "Daily highest 8-hour mean", forecast: 7, hours: 24 },
  daily_max_hour: { name: "Daily highest hour", forecast: 7, hours: 24 },
  month: { name: "Monthly mean", forecast: 3, months: 1 },
  year: { name: "Yearly mean", forecast: 1, months: 12 },
};

/** Returns a function from an instant to the zone's offset then, such as "+01:00". */
function offsets(zone: string): (instant: Date) => string {
  if (/^[+-]/.test(zone)) return () => zone;
  const format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  return (instant) => format.format(instant).split("GMT")[1] || "+00:00";
}

export class Timeline {
  /** Such as "Daily mean". */
  readonly name: string;
  /** The index of the last step with data. Later ones are forecasts. */
  readonly lastObserved: number;
  readonly last: number;
  private readonly start: Date;
  private readonly offsetAt: (instant: Date) => string;

  constructor(
    readonly step: Schema["Step"],
    zone: string,
    from: string,
    to: string,
  ) {
    this.name = STEPS[step].name;
    this.start = new Date(from);
    this.offsetAt = offsets(zone);
    this.lastObserved = this.indexOf(to);
    this.last = this.lastObserved + STEPS[step].forecast;
  }

  /** NaN for what is not a time. */
  indexOf(time: string): number {
    const instant = new Date(time);
    const { hours, months = 1 } = STEPS[this.step];
    if (hours) return Math.round((instant.getTime() - this.start.getTime()) / (hours * HOUR));
    const years = instant.getUTCFullYear() - this.start.getUTCFullYear();
    return Math.floor((12 * years + instant.getUTCMonth() - this.start.getUTCMonth()) / months);
  }

  time(index: number): string {
    const { hours = 0, months = 0 } = STEPS[this.step];
    const instant = new Date(this.start.getTime() + index * hours * HOUR);
    instant.setUTCMonth(instant.getUTCMonth() + index * months);
    if (this.step !== "hour") return instant.toISOString().slice(0, 10);
    const offset = this.offsetAt(instant);
    const shift = -Date.parse(`1970-01-01T00:00:00${offset}`);
    return new Date(instant.getTime() + shift).toISOString().slice(0, 19) + offset;
  }

  label(index: number): string {
    const label = timeLabel(this.time(index));
    if (this.step === "year") return label.slice(-4);
    return this.step === "month" ? label.slice(2) : label;
  }

  clamp(index: number): number {
    return Math.min(Math.max(index, 0), this.last);
  }

  /** At most `length` consecutive indices, with `centre` as near their middle as the ends allow. */
  around(centre: number, length: number): number[] {
    const first = Math.max(0, Math.min(centre - Math.floor(length / 2), this.last + 1 - length));
    return Array.from({ length: Math.min(length, this.last + 1) }, (_, offset) => first + offset);
  }
}
