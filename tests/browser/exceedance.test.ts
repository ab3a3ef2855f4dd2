// The exceedance report of a network that lies across the 180th meridian.

import assert from "node:assert/strict";
import { test } from "node:test";
import { networkName, readingsCsv, STATIONS } from "./panel.ts";
import { service, Visitor } from "./visitor.ts";

test("a grid across the 180th meridian is drawn, and read at its middle", async (context) => {
  const network = networkName();
  const moved = STATIONS.map(({ name, lon, lat }) => `${name},${((lon + 350.8) % 360) - 180},${lat}`);
  await service.call("PUT", `networks/${network}`, { time_zone: "UTC", public: true });
  await service.call("POST", `networks/${network}/stations`, ["station,lon,lat", ...moved].join("\n"));
  await service.call("POST", `networks/${network}/readings`, readingsCsv());
  const fit = await service.finish("fits", { network, pollutant: "pm10", model: "gp", seed: 1 });
  const period = { from: "2024-01-02T12:00Z", to: "2024-01-04T12:00+01:00" };
  const id = await service.finish("exceedances", { fit, threshold: 40, nx: 12, realisations: 50, ...period });

  const user = await Visitor.open(context, `/#/exceedance?network=${network}`);
  await user.sees("2 Jan 2024, 12:00 to 4 Jan 2024, 12:00");
  await user.page.goto(`${service.origin}/#/exceedance?network=${network}&exceedance=${id}`);
  await user.seesPainted(user.page.locator(".field-canvas"));
  await user.page.getByRole("application", { name: "Map" }).hover();
  assert.match(await user.page.locator(".map-read-out").innerText(), /N, (179|180)\.\d+° [EW]/);
  await user.settles();
});
