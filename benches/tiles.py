"""A tile's cost beside a map's, and how far it is from one computed at every pixel."""

import io
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from PIL import Image

from cases import fitted, map_grid
from panels import Panel
from service import Service, as_csv

SIDE = 256


def covering(panel: Panel, zoom: int) -> list[tuple[int, int]]:
    """The tiles that hold stations, the fullest first."""
    x = (panel.stations["lon"] + 180) / 360
    y = (1 - np.arcsinh(np.tan(np.radians(panel.stations["lat"]))) / math.pi) / 2
    return list((pd.DataFrame({"x": x, "y": y}) * 2**zoom).astype(int).value_counts().index[:6])


def colour_error(service: Service, fit: str, day: str, layer: str, zoom: int, x: int, y: int) -> float:
    """The greatest difference in any pixel's red, green or blue from the legend's colour for `predict`'s value."""
    query = f"date={day}&layer={layer}&threshold=50"
    tile = Image.open(io.BytesIO(service.request("GET", f"{fit}/tiles/{zoom}/{x}/{y}.png?{query}").content))
    pixels = np.asarray(tile.convert("RGBA"))
    row, column = np.nonzero(pixels[..., 3])
    lon = 360 * (x + (column + 0.5) / SIDE) / 2**zoom - 180
    lat = np.degrees(np.arctan(np.sinh(math.pi * (1 - 2 * (y + (row + 0.5) / SIDE) / 2**zoom))))
    rows = as_csv(pd.DataFrame({"lon": lon, "lat": lat, "time": day}))
    exact = pd.read_csv(io.BytesIO(service.request("POST", f"{fit}/predict?threshold=50&format=csv", csv=rows).content))
    stops = service.request("GET", f"{fit}/tilejson?{query}").json()["legend"]["stops"]
    values, colours = [stop["value"] for stop in stops], np.array([list(bytes.fromhex(s["colour"][1:])) for s in stops])
    expected = np.column_stack([np.interp(exact[layer], values, channel) for channel in colours.T])
    return float(np.abs(pixels[row, column, :3] - expected).max())


def tile_speed(panel: Panel) -> Iterator[str]:
    west, south, east, north = panel.bbox
    whole = int(math.log2(360 / max(east - west, north - south)))
    smoggiest = str(panel.readings.groupby("time")[panel.pollutant].mean().idxmax())
    days = [*panel.days[:: max(len(panel.days) // 4, 1)], smoggiest]
    grid = f"{map_grid(panel)}&threshold=50"
    with fitted(panel) as (service, fit, _):

        def seconds(path: str) -> float:
            return service.timed("GET", f"{fit}/{path}").seconds

        one_map = np.median([seconds(f"map?date={day}&{grid}") for day in days])
        x, y = covering(panel, whole)[0]
        first = np.median([seconds(f"tiles/{whole}/{x}/{y}.png?date={day}") for day in panel.days[1:40:4]])
        yield f"the first tile of a day: {first / one_map:.2f} of a {one_map * 1000:.0f} ms map"
        for zoom in (whole, whole + 1, whole + 3):
            tiles = covering(panel, zoom)
            times = [seconds(f"tiles/{zoom}/{x}/{y}.png?date={day}") for day in days for x, y in tiles]
            layers = ("mean", "sd", "p_exceed")
            error = max(colour_error(service, fit, smoggiest, layer, zoom, *tiles[0]) for layer in layers)
            yield (
                f"zoom {zoom}: median {np.median(times) / one_map:.2f} and at most {max(times) / one_map:.2f} of it; "
                f"colours within {error:.0f} of 255"
            )
