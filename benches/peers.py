"""Times CmdStan and gstat on the work that the service's own cases do."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mixing
from cases import MAP_SIDE
from outcomes import Missing
from panels import Panel, distances_km
from programs import HERE, measured, r_script
from service import as_csv

STAN_OPTIMISATIONS = ["STAN_CPP_OPTIMS=true", "STAN_NO_RANGE_CHECKS=true", "CXXFLAGS_OPTIM=-march=native"]


def compile_stan() -> Path:
    if "CMDSTAN" not in os.environ:
        raise Missing("CmdStan, whose folder the variable CMDSTAN names,")
    program = HERE.parent / "target" / "stan" / "gp"
    program.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(HERE / "gp.stan", program.parent)
    make = ["make", "-C", os.environ["CMDSTAN"], *STAN_OPTIMISATIONS, str(program)]
    subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
    return program


def stan_data(panel: Panel) -> dict[str, object]:
    sites, steps = len(panel.stations), len(panel.days)
    cells = pd.DataFrame({"time": panel.days}).merge(panel.stations, how="cross")
    cells = cells.merge(panel.readings, on=["time", "station"], how="left")
    reading = np.sqrt(cells[panel.pollutant].clip(lower=0).to_numpy()).reshape(steps, sites)
    covariates = cells[panel.covariates]
    # A covariate's value at a gap does not touch the posterior, so any number will do there.
    design = ((covariates - covariates.mean()) / covariates.std()).fillna(0).assign(intercept=1.0)
    return {
        "sites": sites,
        "steps": steps,
        "terms": design.shape[1],
        "km": distances_km(panel.stations).tolist(),
        "reading": np.nan_to_num(reading).T.tolist(),
        "design": design.to_numpy().tolist(),
        "gaps_at": np.isnan(reading).sum(axis=1).tolist(),
        "gap_site": (np.nonzero(np.isnan(reading))[1] + 1).tolist(),
    }


def stan_speed(panel: Panel) -> Iterator[str]:
    program, data = compile_stan(), stan_data(panel)
    sampler = ["sample", "num_warmup=500", "num_samples=2000", "random", "seed=1"]
    command = [str(program), *sampler, "data", "file=panel.json"]
    for sample_gaps, label in ((0, "gaps integrated out"), (1, "gaps sampled")):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "panel.json").write_text(json.dumps(data | {"sample_gaps": sample_gaps}))
            _, cost = measured(command, folder=Path(folder))
            draws = pd.read_csv(Path(folder, "output.csv"), comment="#")
        draws = draws.filter(regex="^(beta|variance|nugget|range_km)")
        means = ", ".join(f"{name} {draws[name].mean():.4g}" for name in ("variance", "nugget", "range_km"))
        # One long chain spends the least on warm-up. Its halves stand in for chains in R-hat.
        halves = draws.assign(chain=np.arange(len(draws)) * 2 // len(draws))
        yield f"{label}: {mixing.summarise(halves, cost.cpu_seconds)}; {cost}; means: {means}"


def gstat_speed(panel: Panel) -> Iterator[str]:
    day = panel.readings[panel.readings["time"] == panel.days[len(panel.days) // 2]].merge(panel.stations, on="station")
    rows = day.assign(value=day[panel.pollutant])[["lon", "lat", "value"]].dropna().drop_duplicates(["lon", "lat"])
    seconds, cost = measured([*r_script("krige.R", "gstat"), str(MAP_SIDE)], as_csv(rows))
    yield (
        f"ordinary kriging of one day from {len(rows)} stations, best of 5: "
        f"{float(seconds):.3f} CPU-s, peak {cost.peak_mib:.0f} MiB"
    )
