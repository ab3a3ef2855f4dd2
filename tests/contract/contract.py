"""Runs schemathesis on openapi.yaml against a throwaway service that holds data. Arguments go to `schemathesis run`."""

import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.cli import schemathesis as command

import panels
from service import NETWORK, Service, running, wait_until

HERE = Path(__file__).parent
PANEL = panels.simulate(8, 40)
POLLUTANT, STATION = PANEL.pollutant, str(PANEL.stations.iloc[0, 0])
DAY, LATER = (str(day) for day in sorted(set(PANEL.readings["time"]))[2:6:3])
LON, LAT = (float(PANEL.stations[axis].mean()) for axis in ("lon", "lat"))
PLACE = {"lon": LON, "lat": LAT}
AREA = {"type": "Polygon", "coordinates": [[[LON + x, LAT + y] for x, y in [(-3, -3), (3, -3), (0, 3), (-3, -3)]]]}
SURFACE = [{"lon": LON + x, "lat": LAT + y, "height": x * y} for x in (-9, 9) for y in (-9, 9)]
DATA = {"network": NETWORK, "pollutant": POLLUTANT}
FIT = DATA | {"model": "ar1_field", "transform": "none", "fixed": {"rho": 0.8, "range_km": 200}}
LIVE = {"fit": FIT, "refit": "0 3 29 2 *"}
# Writes go to a network and a live model of this name, so that what the other requests read stays as it is.
SCRATCH = "scratch"
HEADERS = [{"If-None-Match": "*"}, {"Range": "bytes=0-9"}, {"Range": "bytes=99999999-"}, {"Idempotency-Key": "once"}]

# A request that works, by the end of its path.
QUERIES: dict[str, dict[str, Any]] = {
    "compliance": {"pollutant": POLLUTANT, "standard": "who-2021"},
    "coverage": {"pollutant": POLLUTANT},
    "episodes": {"pollutant": POLLUTANT, "breaks": "20,30", "step": "day"},
    "{network}/indices": {"index": "us-aqi", "step": "day"},
    "realisations/{number}": {"from": DAY, "nx": 4, "ny": 4},
    "exceedances/{id}/map": {},
    "map": {"date": DAY, "nx": 4, "ny": 4},
    "scores": {"by": "station"},
}
BODIES: dict[str, Any] = {
    "fits": FIT,
    "validations": DATA | {"models": ["idw", "regression"], "scheme": {"kind": "leave_one_station_out"}},
    "simulations": {"model": "gp", "steps": 5, "sites": 5, "bbox": [8, 50, 10, 52]}
    | {"parameters": {"intercept": 30, "variance": 40, "range_km": 200, "nugget": 5}},
    "variograms": DATA,
    "live/{name}": LIVE,
    "{network}": {"time_zone": "+00:00"},
    "stations": [{"station": STATION} | PLACE],
    "readings": [{"station": STATION, "time": DAY, POLLUTANT: 12}],
    "invalidations": {"station": STATION, "from": DAY, "to": LATER, "reason": "a test"},
    "covariates": SURFACE,
    "predict": [PLACE | {"time": DAY}],
    "exposures": [PLACE | {"id": "p", "from": DAY, "to": LATER}],
    "map": AREA,
}


def usual(requests: dict[str, Any], path: str) -> Any:
    return next((request for end, request in requests.items() if path.endswith(f"/{end}")), None)


def blend(working: Any, generated: Any, chance: random.Random) -> Any:
    """The working value with up to two generated fields. A wholly generated one seldom passes the first check."""
    if isinstance(working, list) and isinstance(generated, list) and generated:
        return [blend(working[0], generated[0], chance), *working[1:]]
    if not (isinstance(working, dict) and isinstance(generated, dict)):
        return working
    names = chance.sample(list(generated), min(len(generated), chance.randint(1, 2)))
    return working | {name: generated[name] for name in names}


class Guide:
    """Steers generated requests to things that exist, and clears up after them."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.replies: dict[str, Counter[int]] = {}
        service.upload(PANEL)
        service.request("POST", f"/v1/networks/{NETWORK}/covariates", json=SURFACE)
        self.jobs = {kind: self.finish(kind) for kind in ("fits", "validations", "simulations")}
        BODIES["exceedances"] = {"fit": self.jobs["fits"], "nx": 4, "ny": 4, "threshold": 20, "zones": AREA}
        self.jobs["exceedances"] = self.finish("exceedances")
        service.request("PUT", "/v1/live/model", json=LIVE)
        wait_until(lambda: service.request("GET", "/v1/live/model").json()["fit"] is not None)
        self.make_scratch()

    def finish(self, kind: str) -> str:
        return self.service.run_job(kind, **BODIES[kind]).rpartition("/")[2]

    def make_scratch(self) -> Any:
        """Returns the report of its upload of readings."""
        network = f"/v1/networks/{SCRATCH}"
        self.service.session.delete(self.service.url + network)
        self.service.request("PUT", network, json=BODIES["{network}"])
        for table in ("stations", "covariates"):
            self.service.request("POST", f"{network}/{table}", json=BODIES[table])
        return self.service.request("POST", f"{network}/readings", json=BODIES["readings"]).json()

    def existing(self, method: str, path: str) -> dict[str, Any]:
        """Path parameters that name something. What is to be deleted is made for the purpose."""
        kind = path.split("/")[2]
        names: dict[str, Any] = {"id": self.jobs.get(kind), "number": 1, "z": 1, "x": 1, "y": "0.png"}
        names["network"] = NETWORK if method == "GET" else SCRATCH
        names["name"] = "height" if kind == "networks" else SCRATCH if method in ("PUT", "DELETE") else "model"
        if method == "DELETE" and kind == "networks":
            names["upload"] = self.make_scratch()["upload"]
        elif method == "DELETE" and kind == "live":
            self.service.request("PUT", f"/v1/live/{SCRATCH}", json=LIVE)
        elif method == "DELETE" and kind in BODIES:
            names["id"] = self.service.request("POST", f"/v1/{kind}", json=BODIES[kind]).json()["id"]
        return {name: names[name] for name in re.findall(r"{(\w+)}", path) if names.get(name)}

    def steer(self, case: Case[Any]) -> None:
        # A replayed case has to be steered the same way.
        chance = random.Random(repr((case.path_parameters, case.query, case.body)))
        if case.path_parameters:
            keeps_all = chance.random() < 0.1
            existing = {} if keeps_all else self.existing(case.method.upper(), case.path)
            case.path_parameters |= {name: value for name, value in existing.items() if chance.random() < 0.95}
        if chance.random() < 0.15:
            case.headers.update(chance.choice(HEADERS))
        if chance.random() < 0.8:
            case.query = blend(usual(QUERIES, case.path) or {}, dict(case.query or {}), chance)
            if "json" in (case.media_type or "") and (body := usual(BODIES, case.path)):
                case.body = blend(body, case.body, chance) if chance.random() < 0.8 else body

    def clear_up(self, case: Case[Any], reply: Response) -> None:
        method, session, url = case.method.upper(), self.service.session, self.service.url
        self.replies.setdefault(case.operation.label, Counter())[reply.status_code] += 1
        if reply.status_code == 202:
            session.delete(f"{url}{case.path}/{reply.json()['id']}")
        elif reply.status_code < 300 and (method, case.path) == ("PUT", "/v1/live/{name}"):
            session.delete(url + case.formatted_path)
        elif reply.status_code < 300 and method == "DELETE" and case.path.startswith("/v1/networks"):
            self.make_scratch()

    def report(self) -> None:
        print("Replies by status:", dict(sorted(sum(self.replies.values(), Counter[int]()).items())))
        refused = [operation for operation, statuses in self.replies.items() if min(statuses) >= 300]
        print(f"Of {len(self.replies)} operations, these never succeeded:", refused)


def main() -> None:
    with running() as service:
        guide = Guide(service)

        @schemathesis.hook
        def before_call(context: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
            guide.steer(case)

        @schemathesis.hook
        def after_call(context: HookContext, case: Case[Any], response: Response) -> None:
            guide.clear_up(case, response)

        key = f"Authorization: {service.session.headers['Authorization']!s}"
        run = ["run", str(HERE.parents[1] / "openapi.yaml"), "--url", service.url, "--header", key, *sys.argv[1:]]
        try:
            command(["--config-file", str(HERE / "schemathesis.toml"), *run])
        finally:
            guide.report()


if __name__ == "__main__":
    main()
