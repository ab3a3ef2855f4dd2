"""Compares `gam` with mgcv's bam at held-out stations: those that the panel lists, or else every fifth."""

import io
from collections.abc import Iterator

import pandas as pd

from cases import fitted
from panels import Panel
from programs import measured, r_script
from service import as_csv


def against_mgcv(panel: Panel) -> Iterator[str]:
    script = r_script("gam.R", "mgcv")
    if panel.held_out is None:
        panel = panel.without(list(panel.stations["station"][::5]))
    assert panel.held_out is not None
    for covariates in [[], panel.covariates] if panel.covariates else [[]]:
        known, unseen = (complete_rows(part, covariates) for part in (panel, panel.held_out))
        with fitted(panel, model="gam", transform="sqrt", covariates=covariates) as (service, fit, cost):
            targets = as_csv(unseen[["lon", "lat", "time", *covariates]])
            reply = service.request("POST", f"{fit}/predict?format=csv", csv=targets)
        errors = pd.read_csv(io.BytesIO(reply.content))["mean"] - unseen["value"].to_numpy()

        rows = pd.concat([known.assign(held_out=0), unseen.assign(held_out=1)])
        rows["day"] = (pd.to_datetime(rows["time"]) - pd.Timestamp(panel.days[0])).dt.days
        output, peer = measured([*script, *covariates], as_csv(rows))
        rmse, seconds, discrete = map(float, output.split())
        yield (
            f"{', '.join(covariates) or 'no covariates'}: "
            f"RMSE {(errors**2).mean() ** 0.5:.3f} in {cost.cpu_seconds:.3f} CPU-s, peak {cost.peak_mib:.0f} MiB; "
            f"bam {rmse:.3f} in {seconds:.3f} CPU-s, or {discrete:.3f} with discrete = TRUE, "
            f"peak {peer.peak_mib:.0f} MiB"
        )


def complete_rows(panel: Panel, covariates: list[str]) -> pd.DataFrame:
    rows = panel.readings.merge(panel.stations, on="station").rename(columns={panel.pollutant: "value"})
    return rows[["station", "lon", "lat", "time", "value", *covariates]].dropna()
