"""The tour's runs of the command line. Each line has the command's own cost, then the service's."""

from collections.abc import Iterator
from pathlib import Path

from programs import measured
from service import as_csv, scratch_folder
from tour.visit import HOURLY_NETWORK, Visit


def run(visit: Visit, label: str, arguments: str, folder: Path | None = None, **settings: str) -> str:
    environment = visit.service.environment | settings
    command = [environment["HAZEFIELD_BINARY"], *arguments.split()]
    with visit.service.measure() as served:
        _, cost = measured(command, folder=folder, environment=environment)
    return f"{label}: {cost}; service {served.spent}"


def import_hours(visit: Visit) -> Iterator[str]:
    with scratch_folder() as folder:
        (folder / "stations.csv").write_bytes(as_csv(visit.hourly.stations))
        (folder / "readings.csv").write_bytes(as_csv(visit.hourly.readings))
        arguments = f"import --network {HOURLY_NETWORK} --time-zone +00:00 --stations stations.csv readings.csv"
        yield run(visit, f"`hazefield import` of {len(visit.hourly.readings):,} hourly readings", arguments, folder)


def fit(visit: Visit) -> Iterator[str]:
    """The model is cheap, so that the time is that of averaging the hours and of the command itself."""
    with scratch_folder() as folder:
        arguments = f"fit pm10 --network {HOURLY_NETWORK} --model idw --map map.csv"
        yield run(visit, "`hazefield fit` of `idw` to their daily means, with a map", arguments, folder)


def keys(visit: Visit) -> Iterator[str]:
    yield run(visit, "`hazefield keys create`", "keys create tour --scopes read")
    yield run(visit, "`hazefield keys list`", "keys list")
    key = visit.service.request("GET", "/v1/keys").json()["rows"][0]["id"]
    yield run(visit, "`hazefield keys revoke`", f"keys revoke {key}")


def backup_and_restore(visit: Visit) -> Iterator[str]:
    with scratch_folder() as folder:
        saved = run(visit, "`hazefield backup`", "backup saved", folder)
        yield f"{saved}; {(folder / 'saved').stat().st_size / 1e6:.1f} MB"
        empty = str(folder / "data")
        yield run(visit, "`hazefield restore` to a new data folder", "restore saved", folder, HAZEFIELD_DATA_DIR=empty)
