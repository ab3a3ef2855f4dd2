"""Times an episode report with three states, from the stored readings to the intervals."""

from collections.abc import Iterator

from panels import Panel
from service import NETWORK, running


def report_speed(panel: Panel) -> Iterator[str]:
    breaks = ",".join(map(str, panel.readings[panel.pollutant].quantile([0.7, 0.95])))
    path = f"/v1/networks/{NETWORK}/episodes?pollutant={panel.pollutant}&breaks={breaks}&step={panel.step}"
    with running() as service:
        service.upload(panel)
        with service.measure() as cost:
            reply = service.request("GET", path)
    yield f"{len(reply.json()['rows'])} stations, {len(panel.readings):,} readings, 2,000 draws each: {cost}"
