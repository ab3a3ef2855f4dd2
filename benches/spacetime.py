"""Compares variograms and `stok` with gstat's variogramST and krigeST."""

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cases import fitted
from panels import EARTH_RADIUS_KM, Panel
from programs import measured, r_script
from service import NETWORK, as_csv, running


def gstat(task: str, *parts: Panel) -> tuple[str, pd.DataFrame]:
    """Runs the task on the first panel. A second holds the stations to predict at. Returns the cost and the result."""
    days = pd.DataFrame({"time": parts[0].days, "day": range(len(parts[0].days))})
    rows = pd.concat(
        days.merge(part.stations, how="cross").merge(part.readings, how="left").assign(held_out=held_out)
        for held_out, part in enumerate(parts)
    )
    lon, lat = np.radians(rows[["lon", "lat"]].to_numpy(float)).T
    x, y, z = EARTH_RADIUS_KM * np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    rows = rows[["day", "held_out"]].assign(x=x, y=y, z=z, value=rows[parts[0].pollutant].to_numpy())
    output, cost = measured([*r_script("spacetime.R", "gstat"), task], as_csv(rows))
    seconds, table = output.split(b"\n", 1)
    return f"{float(seconds):.1f} CPU-s, peak {cost.peak_mib:.0f} MiB", pd.read_csv(io.BytesIO(table))


def variogram(panel: Panel) -> Iterator[str]:
    request = {"network": NETWORK, "pollutant": panel.pollutant, "transform": "none", "max_km": 300}
    with running() as service:
        service.upload(panel)
        with service.measure() as cost:
            reply = service.request("POST", "/v1/variograms", json=request)
    ours = pd.DataFrame(reply.json()["variograms"][0]["bins"])
    peer, theirs = gstat("variogram", panel)
    yield (
        f"{len(ours)} bins, pair counts differ by {(ours['pairs'] - theirs['np']).abs().max(skipna=False)}, "
        f"gamma by a share of {(ours['gamma'] / theirs['gamma'] - 1).abs().max(skipna=False):.1e}; "
        f"{cost.cpu_seconds:.4f} CPU-s with the fit, peak {cost.peak_mib:.0f} MiB; gstat without it {peer}"
    )


def kriging(panel: Panel) -> Iterator[str]:
    if panel.held_out is None:
        panel = panel.without(list(panel.stations["station"][::5]))
    assert panel.held_out is not None
    targets = pd.DataFrame({"time": panel.days[:30]}).merge(panel.held_out.stations[["lon", "lat"]], how="cross")
    model = {"family": "separable", "variance": 100, "range_km": 360, "range_steps": 3}
    options = {"model": "stok", "transform": "none", "variogram": model, "neighbours": 50}
    with fitted(panel, **options) as (service, fit, _), service.measure() as cost:
        reply = service.request("POST", f"{fit}/predict?format=csv", csv=as_csv(targets))
    ours = pd.read_csv(io.BytesIO(reply.content))
    peer, theirs = gstat("krige", panel, panel.held_out)
    gaps = (ours["mean"] - theirs["var1.pred"]).abs()
    yield (
        f"{(gaps <= 0.002).sum()} of {len(ours)} means within 0.002; they differ by up to {gaps.max():.1e}, "
        f"sds by {(ours['sd'] - theirs['var1.var'] ** 0.5).abs().max():.1e}; "
        f"{cost.cpu_seconds:.4f} CPU-s, peak {cost.peak_mib:.0f} MiB; gstat {peer}"
    )
