"""Fits `multiscale` to awkward networks that no model here generated, and scores it at held-out stations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cases import fitted
from panels import Panel, distances_km
from service import as_csv

HELD_OUT = 40
SCORED_ROWS = 4000

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Scenario:
    name: str
    stations: int = 15
    days: int = 120


SCENARIOS = [
    Scenario("tiny", 5, 30),
    Scenario("small", 10, 30),
    Scenario("plain"),
    Scenario("urban and rural"),
    Scenario("valleys"),
    Scenario("smog"),
    Scenario("rounded"),
    Scenario("every third day"),
    Scenario("stuck monitor"),
    Scenario("outlier"),
    Scenario("long", 30, 1096),
]


def concentrations(name: str, sites: pd.DataFrame, days: int, rng: np.random.Generator) -> Array:
    """A row per day: a background that builds up until rain clears it, plus plumes that follow the wind."""
    count = len(sites)
    east, north = (sites["lon"].to_numpy(float) - 10) * 71, (sites["lat"].to_numpy(float) - 50) * 111
    altitude = sites["altitude"].to_numpy(float)
    sources = rng.uniform(-200, 200, (25, 2))
    to_east, to_north = east - sources[:, :1], north - sources[:, 1:]
    patches = np.linalg.cholesky((1 + (distances_km(sites) / 80) ** 2) ** -0.5 + 1e-6 * np.eye(count))
    siting = rng.lognormal(0, 0.08, count)
    is_urban = (rng.random(count) < 0.4) & (name == "urban and rural")
    traffic = is_urban * rng.gamma(4, 4, count)

    background, wind, rows = np.full(count, 12.0), 0.0, []
    for day in range(days):
        wind += rng.normal(0, 0.8)
        calm, winter = rng.lognormal(0, 0.4), (1 + np.cos(2 * np.pi * day / 365)) / 2
        rain = 1 / (1 + np.exp(2 - 2 * rng.normal() - patches @ rng.standard_normal(count)))
        background = (0.8 * background + (3 + 2 * winter) * calm) * (1 - 0.6 * rain)
        along = to_east * np.cos(wind) + to_north * np.sin(wind)
        across = to_north * np.cos(wind) - to_east * np.sin(wind)
        plumes = 4 * calm * np.exp(-(((along - 40) / 70) ** 2) - (across / 25) ** 2).sum(axis=0)
        row = siting * (background + plumes) + traffic * calm * (0.6 if day % 7 >= 5 else 1)
        if name == "valleys" and calm > 1:
            row *= 0.4 + 2 / (1 + np.exp((altitude - rng.uniform(600, 1100)) / 80))
        if name == "smog" and day % 60 in range(10, 15):
            row *= 1 + 14 * np.exp(-((east - rng.normal(0, 60)) ** 2 + north**2) / 200**2)
        rows.append(row)
    return np.array(rows)


def simulate(scenario: Scenario, seed: int) -> tuple[Panel, pd.DataFrame]:
    """The network, and readings at further stations, which have no faults."""
    name, kept, days = scenario.name, scenario.stations, scenario.days
    rng, count = np.random.default_rng(seed), kept + HELD_OUT
    ids = [f"S{site:03}" for site in range(count)]
    sites = pd.DataFrame({"station": ids, "lon": rng.uniform(8, 12, count), "lat": rng.uniform(48.7, 51.3, count)})
    sites["altitude"] = rng.uniform(200, 1800 if name == "valleys" else 400, count)
    values = concentrations(name, sites, days, rng)
    values *= np.exp(0.06 * rng.standard_t(5, values.shape))
    if name == "rounded":
        values = rng.normal(values / 5, 1.2).round()
    if name == "every third day":
        values[np.arange(days) % 3 > 0, kept // 3 : kept] = np.nan
    if name == "stuck monitor":
        values[days // 3 :, 0] = values[days // 3, 0]
    values[rng.random(values.shape) < 0.05] = np.nan
    if name == "outlier":
        values[days // 2, 0] = 5000

    dates = pd.date_range("2018-01-01", periods=days).strftime("%Y-%m-%d")
    rows = pd.DataFrame({"station": ids * days, "time": dates.repeat(count), "pm10": values.ravel()}).dropna()
    is_kept = rows["station"].isin(ids[:kept])
    held_out = rows[~is_kept].merge(sites).drop(columns="station").sample(frac=1, random_state=rng).head(SCORED_ROWS)
    if name != "valleys":
        sites, held_out = sites.drop(columns="altitude"), held_out.drop(columns="altitude")
    return Panel(name, sites[:kept], rows[is_kept]), held_out


def score(scenario: Scenario, seed: int) -> str:
    panel, held_out = simulate(scenario, seed)
    with fitted(panel, model="multiscale", transform="auto", covariates=panel.covariates) as (service, fit, cost):
        report = service.request("GET", fit).json()
        reply = service.request("POST", f"{fit}/predict", csv=as_csv(held_out.drop(columns="pm10")))
    predicted, actual = pd.DataFrame(reply.json()["rows"]), held_out["pm10"].to_numpy(float)
    coverage = np.mean((predicted["lower"] <= actual) & (actual <= predicted["upper"]))
    error = np.sqrt(np.mean((predicted["mean"] - actual) ** 2))
    power = report["details"]["transform"]["power"]
    return (
        f"{scenario.name}, {scenario.stations} x {scenario.days}: "
        f"{'converged' if report['converged'] else 'NOT converged'}, {cost.cpu_seconds:.1f} CPU-s, power {power:.2f}, "
        f"95% intervals cover {coverage:.1%}, RMSE {error:.2f} against an sd of {actual.std():.2f}"
    )


def robustness(_: Panel) -> Iterator[str]:
    """Makes its own networks, whatever the panel."""
    for seed, scenario in enumerate(SCENARIOS):
        yield score(scenario, seed)
