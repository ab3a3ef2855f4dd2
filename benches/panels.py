"""Daily panels to measure on: the demo data, a simulated network or a folder of CSV files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DEMO = Path(__file__).resolve().parent.parent / "data" / "demo"
EARTH_RADIUS_KM = 6371.0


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
    def days(self) -> list[str]:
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
    if size := re.fullmatch(r"(\d+)x(\d+)", name):
        return simulate(int(size[1]), int(size[2]))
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


def simulate(sites: int, steps: int) -> Panel:
    """Squares an AR(1) field with exponential covariance plus noise, and drops 8% of the readings at random."""
    mean, rho, range_km, noise_sd, gap_share = 5.0, 0.6, 300.0, 0.4, 0.08
    rng = np.random.default_rng(1)
    ids = [f"S{site:04}" for site in range(sites)]
    stations = pd.DataFrame({"station": ids, "lon": rng.uniform(6, 15, sites), "lat": rng.uniform(47, 55, sites)})
    field = rng.standard_normal((steps, sites)) @ np.linalg.cholesky(np.exp(-distances_km(stations) / range_km)).T
    for step in range(1, steps):
        field[step] = rho * field[step - 1] + np.sqrt(1 - rho**2) * field[step]
    days = pd.date_range("2020-01-01", periods=steps).strftime("%Y-%m-%d")
    values = rng.normal(mean + field, noise_sd).ravel() ** 2
    readings = pd.DataFrame({"station": ids * steps, "time": days.repeat(sites), "pm10": values.round(2)})
    return Panel(f"{sites}x{steps}", stations, readings[rng.random(len(readings)) >= gap_share])
