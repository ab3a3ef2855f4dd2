// The manual's Leaflet dashboard, served from another origin than the service's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { loadPanel, MARKUP } from "./panel.ts";
import { browser, service } from "./visitor.ts";

const read = (path: string) => readFile(new URL(path, import.meta.url), "utf8");

test("the manual's dashboard shows tiles, stations and a forecast, with names as text", async (context) => {
  const network = await loadPanel(service, true);
  const example = /```html\n(.*?)```/s.exec(await read("../../docs/gis.md"))?.[1];
  assert.ok(example);
  const html = example
    .replace("http://localhost:8080", service.origin)
    .replace("NETWORK", network)
    .replace("FIT", await service.finish("fits", { network, pollutant: "pm10", model: "gp", seed: 1 }));
  const files: Record<string, [string, string]> = {
    "/": ["text/html", html],
    "/leaflet.js": ["text/javascript", await read("./node_modules/leaflet/dist/leaflet.js")],
    "/leaflet.css": ["text/css", await read("./node_modules/leaflet/dist/leaflet.css")],
  };
  const site = createServer((request, reply) => {
    const [type, text] = files[request.url ?? ""] ?? ["text/plain", ""];
    reply.setHeader("content-type", type).end(text);
  }).listen(0, "127.0.0.1");
  await once(site, "listening");
  const page = await browser.newPage({ viewport: { width: 500, height: 400 } });
  context.after(async () => {
    await page.close();
    site.close();
  });
  const faults: string[] = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));

  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  await page.locator("img.leaflet-tile-loaded").first().waitFor();
  await page.locator("path.leaflet-interactive").first().click();
  const [name, ...days] = (await page.locator(".leaflet-popup-content").innerText()).split("\n");
  assert.equal(name, MARKUP);
  assert.equal(days.length, 3);
  assert.match(days[0] ?? "", /^2024-02-10: \d+ µg\/m³ \(\d+ to \d+\)$/);
  assert.deepEqual(faults, []);
});
