"""Counts the jobs per minute of one worker and of two, each on one thread, on the same backlog of fits."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime

from panels import Panel
from service import NETWORK, running, wait_until

JOBS = 24
ONE_THREAD = {
    "HAZEFIELD_WORKER__THREADS": "1",
    "HAZEFIELD_WORKER__CONCURRENCY": "1",
    "HAZEFIELD_WORKER__SHORT_JOB_SECONDS": "0",
}


def jobs_per_minute(panel: Panel, workers: int) -> float:
    with running(command="serve --no-worker") as service, ExitStack() as stack:
        service.upload(panel)
        for seed in range(JOBS):
            fit = {"network": NETWORK, "pollutant": panel.pollutant, "model": "ar1_field", "seed": seed}
            service.request("POST", "/v1/fits", json=fit)
        for _ in range(workers):
            command = [service.environment["HAZEFIELD_BINARY"], "worker"]
            worker = stack.enter_context(subprocess.Popen(command, env=service.environment | ONE_THREAD))
            stack.callback(worker.terminate)

        def fits() -> list[dict[str, str]]:
            rows: list[dict[str, str]] = service.request("GET", "/v1/fits").json()["rows"]
            return rows

        def have_ended() -> bool:
            time.sleep(1)  # The times come from the jobs' rows, so polling can be rare.
            return all(fit["finished_at"] for fit in fits())

        wait_until(have_ended)
        ended = fits()
    if any(fit["status"] != "succeeded" for fit in ended):
        raise RuntimeError(f"a fit did not succeed: {ended}")
    first = min(datetime.fromisoformat(fit["started_at"]) for fit in ended)
    last = max(datetime.fromisoformat(fit["finished_at"]) for fit in ended)
    return 60 * JOBS / (last - first).total_seconds()


def scaling(panel: Panel) -> Iterator[str]:
    one, two = jobs_per_minute(panel, 1), jobs_per_minute(panel, 2)
    yield f"{JOBS} fits: {one:.1f} a minute with one worker, {two:.1f} with two, {two / one:.2f} times as many"
