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
import spacetime
import stress
import tiles
import validation
import workers
import yang

Case = Callable[[panels.Panel], Iterator[str]]

OURS: dict[str, Case] = {
    "fit": cases.fit_speed,
    "map": cases.map_speed,
    "tiles": tiles.tile_speed,
    "predict": cases.predict_speed,
    "exposures": cases.exposure_speed,
    "live": cases.live_speed,
    "exceedance": cases.exceedance_speed,
    "episodes": episodes.report_speed,
    "ingest": ingest.ingest_speed,
    "recovery": recovery.recovery,
    "validation": validation.leave_one_out,
    "comparison": validation.comparison,
}
PEERS: dict[str, Case] = {
    "stan": peers.stan_speed,
    "gstat": peers.gstat_speed,
    "gam": gam.against_mgcv,
    "variogram": spacetime.variogram,
    "stok": spacetime.kriging,
    "polling": polling.polling_speed,
}


def main() -> None:
    known = (
        OURS
        | PEERS
        | {"page": page.redraw_speed, "soak": polling.soak, "stress": stress.robustness, "yang": yang.study}
        | {"workers": workers.scaling}
    )
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("panels", nargs="*", default=["demo"], help="demo, STATIONSxDAYS to simulate, or a folder")
    parser.add_argument("--case", action="append", choices=known, help="may be repeated; default: the quick ones")
    arguments = parser.parse_args()

    print("| Panel | Case | Result |\n|---|---|---|")
    for name in arguments.panels:
        panel = panels.named(name)
        for case in arguments.case or OURS:
            for result in known[case](panel):
                print(f"| {panel.name} | {case} | {result} |", flush=True)


if __name__ == "__main__":
    main()
