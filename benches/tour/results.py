"""The tour's routes that compute from a fit or start a job, and their downloads."""

from collections.abc import Iterator

from cases import map_grid
from outcomes import guarded
from tour.visit import Visit

FORMATS = ["json", "csv", "geojson", "geotiff", "png"]
OTHER_MODELS = ["regression", "gam", "stok", "sis", "stsis", "idw"]
COARSE_SIDE = 50


def maps(visit: Visit) -> Iterator[str]:
    """Each map is of another step, so that none comes from the cache."""
    queries = {f"map as {name}": f"format={name}" for name in FORMATS}
    queries["map as contours"] = "format=geojson&geometry=contours&breaks=15,20,25,30,35,50"
    queries["map with an index"] = "index=us-aqi"
    days = visit.panel.days
    for number, (label, query) in enumerate(queries.items(), 1):
        path = f"{visit.fit}/map?time={days[-number % len(days)]}&{map_grid(visit.panel)}&threshold=50&{query}"
        yield from visit.send(label, "GET", path)
    period = f"from={days[-30:][0]}&to={days[-1]}&{map_grid(visit.panel, COARSE_SIDE)}"
    paths = {
        f"a realisation of {len(days[-30:])} steps": f"/realisations/1?{period}",
        "another as GeoTIFF": f"/realisations/2?{period}&format=geotiff",
        "the fit's report": "",
        "parameter draws as CSV": "/draws?format=csv",
    }
    yield from visit.get(visit.fit, paths)


def forecasts(visit: Visit) -> Iterator[str]:
    west, south, east, north = visit.panel.bbox
    paths = {
        "forecast of 7 steps at every station": "?horizon=7",
        "forecast at one station": f"?horizon=7&station={visit.panel.stations['station'].iloc[0]}",
        "forecast at a new place": f"?horizon=7&lon={(west + east) / 2}&lat={(south + north) / 2}",
    }
    yield from visit.get(f"{visit.fit}/forecast", paths)


def variograms(visit: Visit) -> Iterator[str]:
    yield from visit.send("variograms", "POST", "/v1/variograms", json=visit.selection)


def simulation(visit: Visit) -> Iterator[str]:
    sites, steps = len(visit.panel.stations), len(visit.panel.days)
    truth = {"intercept": 20, "variance": 4, "range_km": 150, "nugget": 0.5, "rho": 0.7}
    design = {"sites": sites, "steps": steps, "bbox": visit.panel.bbox, "model": "ar1_field", "parameters": truth}
    yield from visit.run_job(f"simulation of {sites} sites by {steps} steps", "simulations", **design)
    yield from visit.get(visit.jobs["simulations"], {"simulated readings as CSV": "/readings?format=csv"})


def validation(visit: Visit) -> Iterator[str]:
    request = visit.selection | {"models": ["gam", "idw"], "scheme": {"kind": "k_fold", "folds": 5}}
    yield from visit.run_job("validation of `gam` and `idw` in 5 folds", "validations", **request)
    paths = {
        "validation report": "",
        "validation scores by station": "/scores?by=station",
        "validation predictions, first page": "/predictions",
        "validation predictions as CSV": "/predictions?format=csv",
    }
    yield from visit.get(visit.jobs["validations"], paths)


def exceedance(visit: Visit) -> Iterator[str]:
    days = visit.panel.days[-30:]
    grid = {"bbox": visit.panel.bbox, "nx": COARSE_SIDE, "ny": COARSE_SIDE}
    request = grid | {"fit": visit.fit.rsplit("/", 1)[1], "from": days[0], "to": days[-1], "threshold": 30}
    yield from visit.run_job(f"exceedance over {len(days)} steps", "exceedances", **request)
    paths = {"exceedance report": "", "exceedance map of one step": f"/map?time={days[0]}"}
    paths |= {f"exceedance map as {name}": f"/map?format={name}" for name in FORMATS}
    yield from visit.get(visit.jobs["exceedances"], paths)


def other_models(visit: Visit) -> Iterator[str]:
    def fit_and_map(model: str) -> Iterator[str]:
        yield from visit.run_job(f"`{model}` fit", "fits", model=model, **visit.selection)
        path = f"{visit.jobs['fits']}/map?time={visit.panel.days[-1]}&{map_grid(visit.panel, COARSE_SIDE)}"
        yield from visit.send(f"`{model}` map of {COARSE_SIDE} × {COARSE_SIDE}", "GET", path)

    for model in OTHER_MODELS:
        yield from guarded(fit_and_map, model)
