"""The cost of leaving each station out, and a comparison of models in the design of Mahdi's Table 4."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cases import fitted
from panels import Panel
from service import NETWORK, Cost, running

MODELS = ["gam", "gp", "ar", "gpp", "ar1_field", "idw", "multiscale"]
SCORES = ["mse", "mae", "mape", "rbias", "rmsep", "crps", "coverage_95"]


def whole(panel: Panel) -> Panel:
    parts = [panel, panel.held_out] if panel.held_out else [panel]
    return Panel(panel.name, pd.concat(part.stations for part in parts), pd.concat(part.readings for part in parts))


def leave_one_out(panel: Panel) -> Iterator[str]:
    panel = whole(panel)
    with fitted(panel, covariates=panel.covariates) as (_, _, one_fit):
        pass
    report, cost = validated(panel, ["multiscale"], {"kind": "leave_one_station_out"})
    ratio = cost.cpu_seconds / one_fit.cpu_seconds
    yield f"RMSE {report['scores'][0]['rmse']:.3f}; {cost}; {ratio:.1f} times the CPU of one fit"


def comparison(panel: Panel) -> Iterator[str]:
    """Holds out the stations that the panel lists, or else every fifth."""
    held_out = panel.held_out.stations["station"] if panel.held_out else panel.stations["station"][::5]
    report, cost = validated(whole(panel), MODELS, {"kind": "holdout", "stations": list(held_out)})
    for row in report["scores"]:
        scores = ", ".join(f"{name} {row[name]:.3f}" for name in SCORES)
        yield f"`{row['model']}`: {scores}{'' if row['converged'] else ', not converged'}"
    for failure in report["failures"]:
        yield f"`{failure['model']}` failed: {failure['error']}"
    best = report["ranking"][0]
    pairs = [pair for pair in report["comparisons"] if pair["model"] == best and pair["score"] == "crps"]
    beaten = ", ".join(pair["against"] for pair in pairs if pair["significant"]) or "none"
    yield f"{len(held_out)} stations held out; `{best}` has the best CRPS, and beyond chance beats {beaten}; {cost}"


def validated(panel: Panel, models: list[str], scheme: dict[str, object]) -> tuple[Any, Cost]:
    data = {"network": NETWORK, "pollutant": panel.pollutant, "covariates": panel.covariates}
    with running() as service:
        service.upload(panel)
        with service.measure() as cost:
            job = service.run_job("validations", **data, models=models, scheme=scheme, seed=1)
        return service.request("GET", job).json(), cost
