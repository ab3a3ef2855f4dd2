"""Times the service, and its peers, on panels of readings. Prints one Markdown table row per measurement."""

import argparse
from collections.abc import Callable, Iterator

import cases
import episodes
import gam
import ingest
import page
import panels
import peers
import polling
import recovery
import scale
import spacetime
import stress
import tiles
import tour
import validation
import workers
import yang
from outcomes import FAILED, guarded

Case = Callable[[panels.Panel], Iterator[str]]

SMALL_AND_LARGE = ["30x90", "150x730"]

# A peer follows the case that it is compared with.
FEATURES: dict[str, Case] = {
    "tour": tour.everything,
    "ingest": ingest.ingest_speed,
    "fit": cases.fit_speed,
    "stan": peers.stan_speed,
    "map": cases.map_speed,
    "gstat": peers.gstat_speed,
    "tiles": tiles.tile_speed,
    "predict": cases.predict_speed,
    "exposures": cases.exposure_speed,
    "live": cases.live_speed,
    "polling": polling.polling_speed,
    "exceedance": cases.exceedance_speed,
    "episodes": episodes.report_speed,
    "validation": validation.leave_one_out,
    "comparison": validation.comparison,
    "gam": gam.against_mgcv,
    "variogram": spacetime.variogram,
    "stok": spacetime.kriging,
    "page": page.redraw_speed,
}
STUDIES: dict[str, Case] = {
    "scale": scale.default_fit,
    "recovery": recovery.recovery,
    "soak": polling.soak,
    "stress": stress.robustness,
    "workers": workers.scaling,
    "yang": yang.study,
}
CASES = FEATURES | STUDIES


def plan(names: list[str], chosen: list[str] | None) -> list[tuple[str, str]]:
    """Pairs of a panel's name and a case."""
    if names or not chosen:
        return [(name, case) for name in names or SMALL_AND_LARGE for case in chosen or FEATURES]
    return [(name, case) for case in chosen for name in (scale.PANELS if case == "scale" else ["demo"])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument(
        "panels",
        nargs="*",
        help="demo, STATIONSxDAYS or STATIONSxHOURSh to simulate, or a folder; "
        f"default: {' and '.join(SMALL_AND_LARGE)}, or demo with --case, or {' '.join(scale.PANELS)} for scale",
    )
    parser.add_argument(
        "--case", action="append", choices=CASES, help=f"may be repeated; default: all but {', '.join(STUDIES)}"
    )
    arguments = parser.parse_args()

    print("| Panel | Case | Result |\n|---|---|---|")
    failures = 0
    for name, case in plan(arguments.panels, arguments.case):
        panel = panels.named(name)
        for result in guarded(CASES[case], panel):
            failures += result.startswith(FAILED)
            print(f"| {panel.name} | {case} | {result} |", flush=True)
    if failures:
        raise SystemExit(f"Measurements that failed: {failures}")


if __name__ == "__main__":
    main()
