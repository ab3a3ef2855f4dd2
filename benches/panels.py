"""Panels to measure on: the demo data, a simulated network or a folder of CSV files."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DEMO = Path(__file__).resolve().parent.parent / "data" / "demo"
EARTH_RADIUS_KM = 6371.0
WAVES = 400


@dataclass(frozen=True)
class Panel:
    """Readings have the columns station, time, the pollutant, then any covariates. So may stations, after lat."""

    name: str
    stations: pd.DataFrame
    readings: pd.DataFrame
    held_out: "Panel | None" = None

    @property
    def pollutant(self) -> str:
        return str(self.readings.columns[2])

    @property
    def covariates(self) -> list[str]:
        attributes = self.stations.drop(columns=["station", "lon", "lat"]).select_dtypes("number")
        return [*attributes.columns, *self.readings.columns[3:]]

    @property
    def step(self) -> str:
        return "hour" if ":" in self.readings["time"].iloc[0] else "day"

    @cached_property
    def days(self) -> list[str]:
        """The times that have readings, which are hours in an hourly panel."""
        return sorted(self.readings["time"].unique())

    @property
    def bbox(self) -> tuple[float, float, float, float]:
        lon, lat = self.stations["lon"], self.stations["lat"]
        return lon.min(), lat.min(), lon.max(), lat.max()

    def without(self, ids: list[str]) -> "Panel":
        """Moves these stations to `held_out`."""
        stations, readings = (rows["station"].isin(ids) for rows in (self.stations, self.readings))
        held_out = Panel(self.name, self.stations[stations], self.readings[readings])
        return Panel(self.name, self.stations[~stations], self.readings[~readings], held_out)


def named(name: str) -> Panel:
    if size := re.fullmatch(r"(\d+)x(\d+)(h?)", name):
        return simulate(int(size[1]), int(size[2]), "hour" if size[3] else "day")
    return read(DEMO if name == "demo" else Path(name))


def read(folder: Path) -> Panel:
    """Reads stations.csv and readings.csv or .csv.gz, without the stations that an optional holdout.txt lists."""
    holdout = folder / "holdout.txt"
    held_out = holdout.read_text().split() if holdout.exists() else []

    def table(stem: str) -> pd.DataFrame:
        plain = folder / f"{stem}.csv"
        return pd.read_csv(plain if plain.exists() else folder / f"{stem}.csv.gz", dtype={"station": str})

    whole = Panel(folder.resolve().name, table("stations"), table("readings"))
    return whole.without(held_out) if held_out else whole


def distances_km(stations: pd.DataFrame) -> NDArray[np.float64]:
    """Chord lengths between all pairs of stations."""
    lon, lat = np.radians(stations[["lon", "lat"]].to_numpy(float)).T
    cosine = np.outer(np.sin(lat), np.sin(lat)) + np.outer(np.cos(lat), np.cos(lat)) * np.cos(lon[:, None] - lon)
    chords: NDArray[np.float64] = EARTH_RADIUS_KM * np.sqrt(np.maximum(2 - 2 * cosine, 0))
    np.fill_diagonal(chords, 0)
    return chords


def field(
    km: NDArray[np.float64], steps: int, range_km: float, memory_steps: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Steps by sites of unit variance, with exponential covariance in time and, by random waves, nearly so in space."""
    frequencies = rng.standard_normal((WAVES, 2)) / np.abs(rng.standard_normal((WAVES, 1))) / range_km
    waves = np.sqrt(2 / WAVES) * np.cos(frequencies @ km.T + rng.uniform(0, 2 * np.pi, (WAVES, 1)))
    # The triangular factor has the same covariance and no more rows than sites, which keeps long panels small.
    patterns = np.linalg.qr(waves, mode="r")
    weights, rho = rng.standard_normal((steps, len(patterns))), np.exp(-1 / memory_steps)
    weights[1:] *= np.sqrt(1 - rho**2)
    for step in range(1, steps):
        weights[step] += rho * weights[step - 1]
    return np.asarray(weights @ patterns)


def simulate(sites: int, steps: int, step: str = "day") -> Panel:
    """Squares the sum of a lasting, a slow and a fast field, site terms, noise and, for hours, a daily cycle.

    Gaps are 5% of the readings at random, and one outage of 6% of the period at every other station.
    """
    rng, per_day = np.random.default_rng(1), 24 if step == "hour" else 1
    lon, lat = rng.uniform(6, 15, sites), rng.uniform(47, 55, sites)
    km = EARTH_RADIUS_KM * np.radians(np.column_stack([lon * np.cos(np.radians(lat.mean())), lat]))
    roots = rng.normal(5 + rng.normal(0, 0.25, sites), 0.3, (steps, sites))
    roots += 0.4 * field(km, 1, 150, 1, rng)
    roots += 0.7 * field(km, steps, 500, 4 * per_day, rng)
    roots += 0.4 * field(km, steps, 100, 0.3 * per_day, rng)
    clock = np.arange(steps)[:, None]
    if step == "hour":
        roots += rng.uniform(0.2, 0.8, sites) * np.sin(2 * np.pi * (clock - 6) / 24)

    outage = rng.integers(steps, size=sites)
    is_down = (np.arange(sites) % 2 == 1) & (outage <= clock) & (clock < outage + int(0.06 * steps))
    when, where = np.nonzero(~is_down & (rng.random(roots.shape) >= 0.05))
    frequency, spelling = ("h", "%Y-%m-%dT%H:%M:%SZ") if step == "hour" else ("D", "%Y-%m-%d")
    times = pd.date_range("2015-01-01", periods=steps, freq=frequency).strftime(spelling)
    ids = pd.Index([f"S{site:04}" for site in range(sites)])
    readings = pd.DataFrame({"station": ids[where], "time": times[when], "pm10": (roots[when, where] ** 2).round(2)})
    stations = pd.DataFrame({"station": ids, "lon": lon, "lat": lat})
    return Panel(f"{sites}x{steps}{'h' if step == 'hour' else ''}", stations, readings)
