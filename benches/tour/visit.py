"""What the stops of a tour share, and how they time a request or a job."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from outcomes import guarded
from panels import Panel
from service import NETWORK, Service

HOURLY_NETWORK = "hourly"
HOURLY = f"/v1/networks/{HOURLY_NETWORK}"


@dataclass
class Visit:
    service: Service
    panel: Panel
    hourly: Panel
    model: str
    fit: str
    jobs: dict[str, str] = field(default_factory=dict)

    @property
    def selection(self) -> dict[str, object]:
        """The fields by which a request chooses the panel's readings."""
        return {"network": NETWORK, "pollutant": self.panel.pollutant, "step": self.panel.step}

    def send(self, label: str, method: str, path: str, json: Any = None, csv: bytes | None = None) -> Iterator[str]:
        def line() -> Iterator[str]:
            with self.service.measure() as cost:
                reply = self.service.request(method, path, json=json, csv=csv)
            yield f"{label}: {cost}, {len(reply.content) / 1000:,.0f} kB"

        return guarded(line)

    def get(self, base: str, paths: dict[str, str]) -> Iterator[str]:
        for label, path in paths.items():
            yield from self.send(label, "GET", base + path)

    def run_job(self, label: str, collection: str, **fields: object) -> Iterator[str]:
        """Leaves the job's path in `jobs`, under its collection."""
        with self.service.measure() as cost:
            self.jobs[collection] = self.service.run_job(collection, seed=1, **fields)
        yield f"{label}: {cost}"
