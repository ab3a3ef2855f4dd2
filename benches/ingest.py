"""Times a large upload, beside a bare COPY of the same file into a table with a primary key."""

import re
import subprocess
import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

from outcomes import guarded
from panels import Panel
from programs import installed
from service import NETWORK, as_csv, running

ROWS = 1_000_000
TABLE = "create table bare (station text, time timestamptz, pm25 float8, primary key (station, time))"


def hourly_file(stations: pd.DataFrame, seed: int) -> bytes:
    """Every station for one hour, then the next hour, as loggers write."""
    hours = pd.date_range("2020-01-01", periods=ROWS // len(stations) + 1, freq="h").strftime("%Y-%m-%dT%H:%M:%SZ")
    rows = pd.DataFrame({"time": hours}).merge(stations[["station"]], how="cross")[:ROWS]
    return as_csv(rows[["station", "time"]].assign(pm25=np.random.default_rng(seed).uniform(1, 80, ROWS).round(1)))


def bare_copy(body: bytes) -> Iterator[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        psql = ["psql", "-X", "-c", TABLE, "-c", r"\timing", "-c", rf"\copy bare from '{file.name}' csv header"]
        output = subprocess.check_output([installed("pg_virtualenv"), "-t", "-o", "fsync=on", *psql], text=True)
    seconds = float(re.findall(r"Time: ([\d.]+) ms", output)[0]) / 1000
    yield f"`psql \\copy`: {ROWS / seconds:,.0f} rows/s"


def ingest_speed(panel: Panel) -> Iterator[str]:
    body, revised = hourly_file(panel.stations, seed=1), hourly_file(panel.stations, seed=2)
    yield from guarded(bare_copy, body)
    with running() as service:
        service.request("PUT", f"/v1/networks/{NETWORK}", json={"time_zone": "+00:00"})
        service.request("POST", f"/v1/networks/{NETWORK}/stations", csv=as_csv(panel.stations))
        for label, rows in (("new", body), ("sent again", body), ("revised", revised)):
            with service.measure() as cost:
                service.request("POST", f"/v1/networks/{NETWORK}/readings", csv=rows)
            yield f"{label}: {ROWS / cost.seconds:,.0f} rows/s; {cost}"
