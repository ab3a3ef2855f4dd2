"""Simulates each of Cahill's fields at his size, uploads it and fits it. The panel given is not used."""

from collections.abc import Iterator

from panels import Panel
from service import NETWORK, running

SITES, STEPS = 500, 8


def recovery(_: Panel) -> Iterator[str]:
    for model in ("gp", "ar1_field", "rw_field"):
        truth = {"intercept": 20, "variance": 4, "range_km": 150, "nugget": 0.5}
        truth |= {"rho": 0.7} if model == "ar1_field" else {}
        with running() as service:
            design = {"sites": SITES, "bbox": [6, 47, 15, 55], "steps": STEPS, "seed": 1}
            with service.measure() as drawing:
                simulation = service.run_job("simulations", model=model, parameters=truth, **design)
            service.request("PUT", f"/v1/networks/{NETWORK}", json={"time_zone": "+00:00"})
            for table in ("stations", "readings"):
                rows = service.request("GET", f"{simulation}/{table}?format=csv").content
                service.request("POST", f"/v1/networks/{NETWORK}/{table}", csv=rows)
            with service.measure() as fitting:
                fit = service.run_job("fits", network=NETWORK, pollutant="pm10", model=model, transform="none", seed=1)
            result = service.request("GET", fit).json()
        found = ", ".join(
            "{} {} as {mean:.3g} ({lower:.3g} to {upper:.3g})".format(name, value, **result["parameters"][name])
            for name, value in truth.items()
        )
        yield f"`{model}`, {SITES}x{STEPS}: {found}; converged: {result['converged']}; draw {drawing}; fit {fitting}"
