"""Runs the release binary on a throwaway database, and measures what requests cost it."""

import os
import re
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import requests

from panels import Panel

NETWORK = "bench"
PATIENCE_SECONDS = 1800


@dataclass
class Cost:
    """What one process spent. Postgres is a separate process, and counts in the elapsed time only."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_mib: float = 0.0
    start_mib: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.spent}"

    @property
    def spent(self) -> str:
        rise = f" (+{self.peak_mib - self.start_mib:.0f})" if self.start_mib else ""
        return f"{self.cpu_seconds:.2f} CPU-s, peak {self.peak_mib:.0f} MiB{rise}"


class Service:
    def __init__(self, process: subprocess.Popen[bytes], address: str, key: str, environment: dict[str, str]) -> None:
        self.environment = environment
        self.key = key
        self.process = process
        self.url = f"http://{address}"
        self.session = requests.Session()
        self.session.trust_env = False  # A proxy must not stand between the client and the service.
        self.session.headers["Authorization"] = f"Bearer {key}"

    def request(self, method: str, path: str, json: Any = None, csv: bytes | None = None) -> requests.Response:
        headers = {"Content-Type": "text/csv"} if csv else {}
        url = self.url + path
        reply = self.session.request(method, url, json=json, data=csv, headers=headers, timeout=PATIENCE_SECONDS)
        if not reply.ok:
            raise RuntimeError(f"{method} {path} answered {reply.status_code}: {reply.text}")
        return reply

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the service exited with status {self.process.returncode}")
        with suppress(requests.ConnectionError):
            return self.session.get(f"{self.url}/readyz", timeout=10).ok
        return False

    def upload(self, panel: Panel) -> None:
        self.request("PUT", f"/v1/networks/{NETWORK}", json={"time_zone": "+00:00"})
        self.request("POST", f"/v1/networks/{NETWORK}/stations", csv=as_csv(panel.stations))
        self.request("POST", f"/v1/networks/{NETWORK}/readings", csv=as_csv(panel.readings))

    def run_job(self, collection: str, **fields: object) -> str:
        """Submits a job, waits for it to succeed and returns its path."""
        job = f"/v1/{collection}/{self.request('POST', f'/v1/{collection}', json=fields).json()['id']}"
        wait_until(lambda: self.request("GET", job).json()["status"] not in ("queued", "running"))
        state = self.request("GET", job).json()
        if state["status"] != "succeeded":
            raise RuntimeError(f"{job} {state['status']}: {state['error']}")
        return job

    @contextmanager
    def measure(self) -> Iterator[Cost]:
        """Fills in the cost when the block ends. The peak starts again from the memory that is resident now."""
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        cost = Cost(start_mib=self.memory_mib("VmHWM"))
        start, cpu_start = time.perf_counter(), self._cpu_seconds()
        yield cost
        cost.seconds = time.perf_counter() - start
        cost.cpu_seconds = self._cpu_seconds() - cpu_start
        cost.peak_mib = max(self.memory_mib("VmHWM"), cost.start_mib)

    def timed(self, method: str, path: str) -> Cost:
        with self.measure() as cost:
            self.request(method, path)
        return cost

    def memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) / 1024

    def _cpu_seconds(self) -> float:
        # Linux's id for a process's CPU clock, as clock_getcpuclockid builds it. /proc counts only in 10 ms ticks.
        return time.clock_gettime((~self.process.pid << 3) | 2)


def as_csv(rows: pd.DataFrame) -> bytes:
    return rows.to_csv(index=False).encode()


def wait_until(condition: Callable[[], bool]) -> None:
    start = time.monotonic()
    while not condition():
        waited = time.monotonic() - start
        if waited > PATIENCE_SECONDS:
            raise TimeoutError(f"still waiting after {PATIENCE_SECONDS} s")
        time.sleep(0.02 + waited / 20)  # Polls cost the service CPU time, so they thin out.


def vacant_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        return f"127.0.0.1:{vacant.getsockname()[1]}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hazefield-bench-") as folder:
        os.chmod(folder, 0o711)  # Under root, the database and nginx run as other users, who have to pass through.
        yield Path(folder)


@contextmanager
def running(overrides: dict[str, str] | None = None, command: str = "serve") -> Iterator[Service]:
    address, key = vacant_address(), secrets.token_urlsafe(32)
    with scratch_folder() as folder:
        settings = {"HAZEFIELD_DATA_DIR": f"{folder}/data", "HAZEFIELD_LISTEN": address, "HAZEFIELD_API_KEY": key}
        environment = os.environ | settings | {"RUST_LOG": "warn"} | (overrides or {})
        environment.pop("DATABASE_URL", None)
        arguments = [os.environ["HAZEFIELD_BINARY"], *command.split()]
        with subprocess.Popen(arguments, env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                service = Service(process, address, key, environment)
                wait_until(service.is_ready)
                yield service
            finally:
                process.terminate()
