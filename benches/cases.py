"""The service's benchmarks. A case takes a panel and yields a line per measurement; main.py lists the cases."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

import mixing
from panels import Panel
from service import NETWORK, Cost, Service, as_csv, running, wait_until

MAP_SIDE = 200
LIVE_DAYS = 9


@contextmanager
def fitted(panel: Panel, **options: object) -> Iterator[tuple[Service, str, Cost]]:
    """A fresh service, so that no cache or peak carries over, with the path and the cost of one fit."""
    with running() as service:
        service.upload(panel)
        with service.measure() as cost:
            fit = service.run_job(
                "fits", network=NETWORK, pollutant=panel.pollutant, step=panel.step, seed=1, **options
            )
        yield service, fit, cost


def map_grid(panel: Panel, side: int = MAP_SIDE) -> str:
    return f"bbox={','.join(map(str, panel.bbox))}&nx={side}&ny={side}"


def fit_speed(panel: Panel) -> Iterator[str]:
    for model in ("gp", "ar1_field", "ar", "rw_field", "gpp", "multiscale"):
        options = {"model": model, "transform": "sqrt", "covariates": panel.covariates, "target_ess": 2000}
        with fitted(panel, **options) as (service, fit, cost):
            draws = pd.read_csv(io.BytesIO(service.request("GET", f"{fit}/draws?format=csv").content))
        yield f"`{model}`: {mixing.summarise(draws.drop(columns='draw'), cost.cpu_seconds)}; {cost}"


def map_speed(panel: Panel) -> Iterator[str]:
    days = panel.days[:: max(len(panel.days) // 10, 1)]
    with fitted(panel) as (service, fit, _):
        query = f"{map_grid(panel)}&threshold=50"
        costs = [service.timed("GET", f"{fit}/map?date={day}&{query}") for day in [*days, days[-1]]]
    first, *later, repeated = costs
    yield f"first map of a fit: {first}"
    yield f"another day, median of {len(later)}: {sorted(later, key=lambda cost: cost.seconds)[len(later) // 2]}"
    yield f"the same day again: {repeated}"


def predict_speed(panel: Panel) -> Iterator[str]:
    count, rng = 10_000, np.random.default_rng(1)
    west, south, east, north = panel.bbox
    sites = pd.DataFrame({"lon": rng.uniform(west, east, 100), "lat": rng.uniform(south, north, 100)})
    rows = as_csv(sites.sample(count, replace=True, random_state=rng).assign(time=rng.choice(panel.days, count)))
    for label, query in (("summaries", "threshold=50"), ("400 joint draws", "draws=400")):
        with fitted(panel) as (service, fit, _), service.measure() as cost:
            service.request("POST", f"{fit}/predict?{query}", csv=rows)
        yield f"{count} rows at {len(sites)} sites, {label}: {cost}"


def live_speed(panel: Panel) -> Iterator[str]:
    """From the start of a day's upload to the end of the forecast for every station that rests on it."""
    live, days, costs = "/v1/live/bench", panel.days[-LIVE_DAYS:], []
    with running() as service:
        service.upload(replace(panel, readings=panel.readings[panel.readings["time"] < days[0]]))
        with service.measure() as refit:
            service.request("PUT", live, json={"fit": {"network": NETWORK, "pollutant": panel.pollutant, "seed": 1}})
            wait_until(lambda: service.request("GET", live).json()["latest_status"] not in ("queued", "running"))
        for day in days:
            rows = as_csv(panel.readings[panel.readings["time"] == day])
            with service.measure() as cost:
                service.request("POST", f"/v1/networks/{NETWORK}/readings", csv=rows)
                through = service.request("GET", f"{live}/forecast").json()["data_through"]
            if through != day:
                raise RuntimeError(f"the forecast rests on data through {through}, not {day}")
            costs.append(cost)
    median = sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]
    yield f"a refit: {refit}"
    yield f"a day's upload and forecast, median of {len(costs)}: {median}; 1/{refit.seconds / median.seconds:.0f} of it"


def exposure_speed(panel: Panel) -> Iterator[str]:
    days, rng = panel.days[-365:], np.random.default_rng(1)
    west, south, east, north = panel.bbox
    with fitted(panel) as (service, fit, _):
        for count in (10_000, 100_000):
            places = {
                "id": range(count),
                "lon": rng.uniform(west, east, count),
                "lat": rng.uniform(south, north, count),
            }
            rows = as_csv(pd.DataFrame(places | {"from": days[0], "to": days[-1]}))
            with service.measure() as cost:
                service.request("POST", f"{fit}/exposures?format=csv", csv=rows)
            yield f"{count} addresses, {len(days)} days each: {cost}"


def exceedance_speed(panel: Panel) -> Iterator[str]:
    """The variables EXCEEDANCE_MODEL, EXCEEDANCE_DAYS and EXCEEDANCE_SIDE change the size of the job."""
    model, realisations = os.environ.get("EXCEEDANCE_MODEL", "multiscale"), 1000
    days, side = panel.days[: int(os.environ.get("EXCEEDANCE_DAYS", 10))], int(os.environ.get("EXCEEDANCE_SIDE", 100))
    threshold = float(panel.readings[panel.pollutant].median())
    request = {"from": days[0], "to": days[-1], "bbox": panel.bbox, "nx": side, "ny": side, "threshold": threshold}
    with fitted(panel, model=model) as (service, fit, _), service.measure() as cost:
        service.run_job("exceedances", fit=fit.rsplit("/", 1)[1], realisations=realisations, seed=1, **request)
    steps = (pd.Timestamp(days[-1]) - pd.Timestamp(days[0])).days + 1
    rate = side * side * steps * realisations / cost.cpu_seconds
    yield f"`{model}`, {side} × {side} cells, {steps} days: {rate / 1e6:.1f} million nodes per CPU-second; {cost}"
