"""Dashboards polling a live forecast, by wrk on loopback: beside nginx, during a fit, and for a million requests."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from outcomes import guarded
from panels import Panel
from programs import installed
from service import NETWORK, Service, running, scratch_folder, vacant_address, wait_until

LIVE = "/v1/live/bench"
CONNECTIONS = 32
SECONDS = 5
ROUNDS = 3
QUEUED_FITS = 8

NGINX = """
daemon off; worker_processes auto; pid nginx.pid; events {{}}
http {{
  access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen {address}; root .; }}
}}"""

# Of twenty requests, three are new: a forecast at a point, a tile, and a mistake. The rest are popular ones.
VARIED = """
math.randomseed({seed})
function request()
  local kind, random = math.random(20), math.random
  if kind == 1 then return wrk.format(nil, "{live}/forecast?lon={lon}&lat=" .. ({lat} + random())) end
  if kind == 2 then return wrk.format(nil, "{live}/tiles/18/" .. random(1e5) .. "/" .. random(1e5) .. ".png") end
  if kind == 3 then return wrk.format(nil, "/v1/networks/" .. random(1e9)) end
  return wrk.format(nil, "{live}/forecast?threshold=" .. random(50))
end"""


@dataclass
class Load:
    requests: int
    rate: float
    p99_ms: float
    refused: int


def wrk(url: str, *options: str) -> Load:
    command = [installed("wrk"), "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "--latency", *options, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    p99, unit = re.findall(r"99%\s+([\d.]+)(us|ms|s)", report)[0]
    return Load(
        requests=int(re.findall(r"(\d+) requests in", report)[0]),
        rate=float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]),
        p99_ms=float(p99) * {"us": 0.001, "ms": 1, "s": 1000}[unit],
        refused=sum(map(int, re.findall(r"Non-2xx or 3xx responses: (\d+)", report))),
    )


def median_load(url: str, *options: str) -> Load:
    loads = sorted((wrk(url, *options) for _ in range(ROUNDS)), key=lambda load: load.rate)
    if any(load.refused for load in loads):
        raise RuntimeError(f"{url} refused requests")
    loads[ROUNDS // 2].p99_ms = sorted(load.p99_ms for load in loads)[ROUNDS // 2]
    return loads[ROUNDS // 2]


@contextmanager
def nginx_serving(body: bytes) -> Iterator[str]:
    address = vacant_address()
    with scratch_folder() as folder:
        (folder / "forecast.json").write_bytes(body)
        (folder / "nginx.conf").write_text(NGINX.format(address=address))
        command = [installed("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as process:
            try:
                wait_until((folder / "nginx.pid").exists)
                yield f"http://{address}/forecast.json"
            finally:
                process.terminate()


def beside_nginx(body: bytes, ours: Load) -> Iterator[str]:
    with nginx_serving(body) as url:
        peer = median_load(url)
    yield f"that is {ours.rate / peer.rate:.2f} of nginx's {peer.rate:.0f}"


def go_live(service: Service, panel: Panel) -> list[str]:
    """Returns wrk's options for a key that may only read."""
    service.upload(panel)
    fit = {"network": NETWORK, "pollutant": panel.pollutant, "model": "ar1_field", "seed": 1}
    service.request("PUT", LIVE, json={"fit": fit})
    wait_until(lambda: service.request("GET", LIVE).json()["fit"] is not None)
    key = service.request("POST", "/v1/keys", json={"name": "dashboard", "scopes": ["read"]}).json()["key"]
    return ["-H", f"Authorization: Bearer {key}"]


@contextmanager
def fitting(service: Service, panel: Panel) -> Iterator[None]:
    """Keeps the worker busy, with enough long fits in the queue for the smallest panel."""
    request = {"network": NETWORK, "pollutant": panel.pollutant, "target_ess": 20_000}
    fits = [service.request("POST", "/v1/fits", json=request).headers["Location"] for _ in range(QUEUED_FITS)]
    wait_until(lambda: service.request("GET", fits[0]).json()["status"] != "queued")
    yield
    if service.request("GET", fits[-1]).json()["status"] not in ("queued", "running"):
        raise RuntimeError("the fits ended too early")


def polling_speed(panel: Panel) -> Iterator[str]:
    with running() as service:
        key = go_live(service, panel)
        one_station = f"{LIVE}/forecast?horizon=3&station={panel.stations['station'].iloc[0]}"
        for path in (one_station, f"{LIVE}/forecast?horizon=3"):
            body = service.request("GET", path).content
            with service.measure() as cost:
                idle = median_load(service.url + path, *key)
            yield f"{len(body)} bytes: {idle.rate:.0f} a second, peak {cost.peak_mib:.0f} MiB"
            yield from guarded(beside_nginx, body, idle)
        with fitting(service, panel):
            busy = median_load(service.url + path, *key)
        yield f"p99: {idle.p99_ms:.2f} ms idle, {busy.p99_ms:.2f} ms during a fit"


def soak(panel: Panel) -> Iterator[str]:
    """The cache is small, so that it is full early in the run."""
    settings = {"HAZEFIELD_CACHE__RESULTS_MIB": "32", "HAZEFIELD_LIMITS__KEY_REQUESTS_PER_SECOND": "1000000"}
    with running(settings) as service, tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        key, sent, reported = go_live(service, panel), 0, 0
        while sent < 1_000_000:
            script.seek(0)
            script.write(VARIED.format(seed=sent, live=LIVE, lon=panel.bbox[0], lat=panel.bbox[1]))
            script.flush()
            sent += wrk(service.url, *key, "-s", script.name).requests
            if sent // 200_000 > reported:
                reported = sent // 200_000
                yield f"after {sent} requests: {service.memory_mib('VmRSS'):.0f} MiB"
