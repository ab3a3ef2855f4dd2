"""Repeats the comparisons of Yang et al. (2016) on a panel: cutoffs, smoothing, and the accuracy plot."""

from collections.abc import Iterator

import numpy as np

from cases import fitted
from panels import Panel
from validation import validated, whole

SIDE = 30


def study(panel: Panel) -> Iterator[str]:
    everything, days = whole(panel), panel.days
    period = f"from={days[0]}&to={days[-1]}&nx={SIDE}&ny={SIDE}"
    with fitted(everything, model="stsis") as (service, fit, _):
        yield f"cutoffs {service.request('GET', fit).json()['details']['cutoffs']}"
        summary = service.request("GET", f"{fit}/realisations/1?{period}").json()["summary"]
    for name in ("data", "realisation"):
        yield f"{name}: mean {summary[name]['mean']:.1f}, sd {summary[name]['sd']:.1f}, max {summary[name]['max']:.0f}"
    with fitted(everything, model="stok") as (service, fit, _):
        maps = [service.request("GET", f"{fit}/map?date={day}&nx={SIDE}&ny={SIDE}").json()["mean"] for day in days]
    kriged = np.array(maps)
    yield f"`stok` means: mean {kriged.mean():.1f}, sd {kriged.std():.1f}, max {kriged.max():.0f}"

    held_out = panel.held_out.stations["station"] if panel.held_out else panel.stations["station"][::5]
    scheme: dict[str, object] = {"kind": "holdout", "stations": list(held_out)}
    report, _ = validated(everything, ["stsis", "sis", "stok", "multiscale"], scheme)
    for row in report["scores"]:
        scores = ", ".join(f"{name} {row[name]:.3f}" for name in ("accuracy_rmse", "width_95", "rmse", "crps"))
        yield f"`{row['model']}`: {scores}"
