"""Times each feature once through HTTP, the page and the command line, on one service and one fit.

The variable TOUR_MODEL names another model than the default.
"""

import os
from collections.abc import Iterator

import panels
from cases import fitted
from outcomes import guarded
from panels import Panel
from tour import commands, data, results, views
from tour.visit import Visit

MAX_HOURLY_READINGS = 3_000_000

# Later stops use the data and the jobs that earlier ones leave.
STOPS = [
    commands.import_hours,
    data.listings,
    data.ratings,
    data.revisions,
    data.surfaces,
    results.maps,
    results.forecasts,
    results.variograms,
    results.simulation,
    results.validation,
    results.exceedance,
    views.first_paint,
    results.other_models,
    commands.fit,
    commands.keys,
    commands.backup_and_restore,
    data.housekeeping,
]


def everything(panel: Panel) -> Iterator[str]:
    model, sites = os.environ.get("TOUR_MODEL", "multiscale"), len(panel.stations)
    hours = len(panel.days) * (24 if panel.step == "day" else 1)
    hourly = panels.simulate(sites, min(hours, MAX_HOURLY_READINGS // sites), "hour")
    with fitted(panel, model=model) as (service, fit, cost):
        yield f"`{model}` fit of {len(panel.readings):,} readings: {cost}"
        visit = Visit(service, panel, hourly, model, fit)
        for stop in STOPS:
            yield from guarded(stop, visit)
