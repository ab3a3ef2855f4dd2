"""The tour's routes that read and revise stored data, on a network of hourly readings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from service import as_csv
from tour.visit import HOURLY, Visit

SURFACE_SIDE = 50


def listings(visit: Visit) -> Iterator[str]:
    station, hour = visit.hourly.stations["station"].iloc[-1], visit.hourly.days[-1]
    paths = {
        "the network's summary": "",
        "stations": "/stations",
        "readings, first page": "/readings",
        "readings of one station as CSV": f"/readings?station={station}&format=csv",
        "readings of one hour": f"/readings?from={hour}&to={hour}",
        "all readings as CSV": "/readings?format=csv",
        "daily means, first page": "/readings?step=day",
        "all daily means as CSV": "/readings?step=day&format=csv",
        "coverage": "/coverage?pollutant=pm10",
    }
    yield from visit.get(HOURLY, paths)


def ratings(visit: Visit) -> Iterator[str]:
    paths = {
        "compliance, every year": "/compliance?pollutant=pm10&standard=eu-2008",
        "indices, first page": "/indices?index=us-aqi",
        "overall daily indices as CSV": "/indices?index=us-aqi&step=day&overall=true&format=csv",
        "overall hourly indices as CSV": "/indices?index=us-aqi&step=hour&overall=true&format=csv",
    }
    yield from visit.get(HOURLY, paths)


def revisions(visit: Visit) -> Iterator[str]:
    def undo(label: str) -> Iterator[str]:
        newest = max(upload["upload"] for upload in visit.service.request("GET", f"{HOURLY}/uploads").json()["rows"])
        return visit.send(f"undoing {label}", "DELETE", f"{HOURLY}/uploads/{newest}")

    readings, hours = visit.hourly.readings, visit.hourly.days
    station = readings["station"].iloc[-1]
    for label, part in (("one reading", readings[-1:]), ("a tenth of the readings", readings[-len(readings) // 10 :])):
        corrected = as_csv(part.assign(pm10=part["pm10"] + 1))
        yield from visit.send(f"correcting {label}", "POST", f"{HOURLY}/readings", csv=corrected)
        yield from visit.get(HOURLY, {"history after that": "/readings/history", "uploads": "/uploads"})
        yield from undo("that correction")
    fault = {"station": station, "pollutant": "pm10", "from": hours[0], "to": hours[-1], "reason": "pump fault"}
    yield from visit.send("invalidating one station", "POST", f"{HOURLY}/invalidations", json=fault)
    yield from undo("that invalidation")


def surfaces(visit: Visit) -> Iterator[str]:
    west, south, east, north = visit.hourly.bbox
    axes = {
        "time": visit.panel.days[-365:],
        "lat": np.linspace(south, north, SURFACE_SIDE).round(6).tolist(),
        "lon": np.linspace(west, east, SURFACE_SIDE).round(6).tolist(),
    }
    nodes = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    table = as_csv(nodes.assign(wind=np.random.default_rng(1).gamma(4, size=len(nodes)).round(2)))
    yield from visit.send(f"a surface of {len(nodes):,} rows of CSV", "POST", f"{HOURLY}/covariates", csv=table)
    raster = visit.service.request("GET", f"{visit.fit}/map?time={visit.panel.days[0]}&nx=500&ny=500&format=geotiff")
    yield from visit.send("surfaces from a GeoTIFF of 500 × 500", "POST", f"{HOURLY}/covariates", csv=raster.content)
    yield from visit.get(HOURLY, {"surfaces": "/covariates"})


def housekeeping(visit: Visit) -> Iterator[str]:
    paths = {"networks": "/v1/networks", "fits": "/v1/fits", "metrics": "/metrics", "OpenAPI": "/openapi.json"}
    yield from visit.get("", paths)
    yield from visit.send("deleting the hourly network", "DELETE", HOURLY)
