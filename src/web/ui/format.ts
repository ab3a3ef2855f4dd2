// Numbers, times and names as people read them.

const MISSING = "–";

const POLLUTANTS = new Map([
  ["pm10", "PM10"],
  ["pm25", "PM2.5"],
  ["no2", "NO₂"],
  ["o3", "O₃"],
  ["so2", "SO₂"],
  ["co", "CO"],
  ["api", "API"],
  ["aqi", "AQI"],
]);

/** To some significant digits, though never rounding away whole units. */
export function number(value: number | null | undefined, digits = 3): string {
  if (value === null || value === undefined) return MISSING;
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(digits - 1);
  const whole = Math.abs(value) >= 10 ** digits;
  return value.toLocaleString(
    "en",
    whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}

/** To a fixed number of decimals, for columns. */
export function fixed(value: number | null | undefined, decimals = 1): string {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value?.toLocaleString("en", options) ?? MISSING;
}

export function percent(fraction: number | null | undefined, decimals = 0): string {
  return fraction === null || fraction === undefined ? MISSING : `${fixed(100 * fraction, decimals)}%`;
}

/** A percentage that never rounds to certainty. */
export function probability(chance: number | null | undefined): string {
  if (chance === null || chance === undefined) return MISSING;
  if (chance < 0.01) return "<1%";
  return chance > 0.99 ? ">99%" : percent(chance);
}

export function pollutantName(code: string): string {
  return POLLUTANTS.get(code) ?? code;
}

export function isPollutant(code: string): boolean {
  return POLLUTANTS.has(code);
}

/** An API time as seconds on the network's own clock, read as if that were UTC. Charts take these. */
export function clockSeconds(time: string): number {
  return Date.parse(time.length > 10 ? `${time.slice(0, 16)}Z` : time) / 1000;
}

/** An API time on the network's own clock: "9 Feb 2005", or "9 Feb 2005, 14:00". */
export function timeLabel(time: string): string {
  const options = { dateStyle: "medium", timeZone: "UTC" } as const;
  const day = new Date(1000 * clockSeconds(time)).toLocaleDateString("en-GB", options);
  return time.length > 10 ? `${day}, ${time.slice(11, 16)}` : day;
}

/** When something happened, on the reader's clock. */
export function moment(time: string): string {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

export function position(lon: number, lat: number): string {
  const north = `${fixed(Math.abs(lat), 3)}° ${lat < 0 ? "S" : "N"}`;
  return `${north}, ${fixed(Math.abs(lon), 3)}° ${lon < 0 ? "W" : "E"}`;
}
