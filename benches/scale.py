"""The default fit and its maps on a continent of stations and on years of hours, with the cost per reading."""

from collections.abc import Iterator

from cases import fitted, map_grid
from panels import Panel

PANELS = ["1000x30", "10000x30", "24x8760h", "24x87600h"]


def default_fit(panel: Panel) -> Iterator[str]:
    with fitted(panel) as (service, fit, cost):
        result, readings = service.request("GET", fit).json(), len(panel.readings)
        details, sampler = result["details"], result["details"]["sampler"]
        iterations = sampler["chains"] * (sampler["warm_up"] + sampler["draws_per_chain"])
        yield (
            f"{readings:,} readings, engine {details.get('engine', 'not stated')}, converged: {result['converged']}; "
            f"{iterations:,} iterations at {1e9 * cost.cpu_seconds / iterations / readings:.1f} CPU-ns per reading; "
            f"{cost}"
        )
        for label, time in (("first map", panel.days[-1]), ("a later map", panel.days[len(panel.days) // 2])):
            path = f"{fit}/map?time={time}&{map_grid(panel)}&threshold=50"
            yield f"{label}: {service.timed('GET', path)}"
