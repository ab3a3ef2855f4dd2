"""The time from entering each view's address until Chromium has painted all of it, with nothing in its cache."""

from collections.abc import Iterator

from playwright.sync_api import Browser

from outcomes import guarded
from page import VIEWPORT, chromium
from service import NETWORK
from tour.visit import HOURLY_NETWORK, Visit

PAINTED = """async (selector) => {
  const shown = (query) => [...document.querySelectorAll(query)].find((element) => element.checkVisibility());
  while (!shown(selector) || shown(".spinner")) {
    if (shown(".failed")) throw new Error(shown(".failed").innerText);
    if (performance.now() > 120_000) throw new Error(`no ${selector} after two minutes`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  if (shown(".failed")) throw new Error(shown(".failed").innerText);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() / 1000;
}"""


def paint(visit: Visit, browser: Browser, label: str, address: str, selector: str) -> Iterator[str]:
    with browser.new_page(viewport=VIEWPORT) as page:
        page.add_init_script(f"sessionStorage.setItem('hazefield-key', '{visit.service.key}')")
        with visit.service.measure() as cost:
            page.goto(f"{visit.service.url}/#/{address}", wait_until="commit")
            painted = page.evaluate(PAINTED, selector)
    cost.seconds = painted
    yield f"page, {label}: {cost}"


def first_paint(visit: Visit) -> Iterator[str]:
    fit = f"network={NETWORK}&fit={visit.fit.rsplit('/', 1)[1]}"
    hourly = f"network={HOURLY_NETWORK}&pollutant=pm10"
    views = {
        "map": (f"map?{fit}", ".legend"),
        "map with a station's series": (f"map?{fit}&station={visit.panel.stations['station'].iloc[0]}", ".uplot"),
        "data": (f"data?{hourly}", "main canvas"),
        "fit": (f"fits?{fit}", ".uplot"),
        "compliance": (f"exceedance?tab=compliance&{hourly}", "main table"),
        "episodes": (f"episodes?{hourly}", "main table"),
    }
    for view, selector in (("validation", ".uplot"), ("exceedance", ".legend")):
        if job := visit.jobs.get(f"{view}s"):
            views[view] = (f"{view}?network={NETWORK}&{view}={job.rsplit('/', 1)[1]}", selector)
    with chromium() as browser:
        for label, (address, selector) in views.items():
            yield from guarded(paint, visit, browser, label, address, selector)
