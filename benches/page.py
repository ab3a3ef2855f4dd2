"""The web page's weight, and how quickly its map follows the time slider in Chromium."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, ViewportSize, sync_playwright

from cases import MAP_SIDE, fitted
from panels import Panel
from programs import installed
from service import NETWORK

ASSETS = ["/", "/assets/app.js", "/assets/app.css", "/assets/icon.svg", "/assets/countries.json"]
DAYS = 15
VIEWPORT = ViewportSize(width=1440, height=900)

# The title changes in the same task as the picture, and the next animation frame shows both.
STEP_AND_TIME = """async () => {
  const redrawn = new Promise((resolve) =>
    new MutationObserver(resolve).observe(document.querySelector(".title"), { childList: true }));
  const start = performance.now();
  document.querySelector("[aria-label=Later]").click();
  await redrawn;
  await new Promise(requestAnimationFrame);
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    program = installed("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


def redraw_speed(panel: Panel) -> Iterator[str]:
    with chromium() as browser, fitted(panel) as (service, fit, _):
        sizes = [int(service.request("GET", asset).headers["Content-Length"]) for asset in ASSETS]
        yield f"assets, gzipped: {sum(sizes) / 1000:.0f} kB"

        service.request("PUT", f"/v1/networks/{NETWORK}", json={"time_zone": "+00:00", "public": True})
        maps = []
        for day in panel.days[-DAYS:]:
            with service.measure() as cost:
                service.request("GET", f"{fit}/map?date={day}&nx={MAP_SIDE}&ny={MAP_SIDE}&threshold=50")
            maps.append(cost.seconds)
        yield f"a {MAP_SIDE} by {MAP_SIDE} map, median of {DAYS}: {statistics.median(maps):.3f} s"

        page = browser.new_page(viewport=VIEWPORT)
        page.goto(f"{service.url}/#/map?time={panel.days[0]}")
        page.locator(".legend").wait_for()
        redraws = [page.evaluate(STEP_AND_TIME) for _ in range(DAYS)]
        yield f"one day on the slider without a pause, median of {DAYS}: {statistics.median(redraws):.3f} s"
        redraws = []
        for _ in range(DAYS):
            page.wait_for_timeout(300)
            redraws.append(page.evaluate(STEP_AND_TIME))
        yield f"after a pause of 0.3 s: {statistics.median(redraws):.3f} s"
