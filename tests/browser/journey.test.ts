// From an empty service to every report, by the page alone, on a desktop and on a phone.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { DAYS, MARKUP, networkName, READING_COUNT, readingsCsv, STATIONS, stationsCsv } from "./panel.ts";
import { type Screen, Visitor } from "./visitor.ts";

const FIELD = "canvas.field-canvas";

async function createNetwork(user: Visitor): Promise<void> {
  await user.page.getByRole("textbox", { name: "Name" }).fill(networkName());
  await user.page.getByLabel("Time zone").fill("Europe/Berlin");
  await user.page.getByLabel("Public").check();
  await user.press("Create network");
  await user.enterKey();
  await user.sees("No readings yet");
}

async function upload(user: Visitor): Promise<void> {
  await user.chooseFile("Stations file", stationsCsv());
  await user.press("Confirm upload");
  await user.sees(`Stored ${STATIONS.length} new`);

  await user.chooseFile("Readings file", readingsCsv());
  await user.sees("PM10 (µg/m³)");
  await user.sees("1 Jan 2024 to 9 Feb 2024");
  await user.sees("3: blank or marked as missing");
  await user.settles();
  await user.press("Confirm upload");
  await user.sees(`Stored ${READING_COUNT} new`);
  await user.sees(`${STATIONS.length} stations by ${DAYS} days`);
  await user.sees(MARKUP);
}

async function fit(user: Visitor): Promise<void> {
  await user.follow("Fit a model");
  await user.choose("Model", "gp");
  await user.page.getByText("More options").click();
  await user.page.getByLabel("Seed").fill("1");
  await user.settles();
  await user.press("Start fit");
  await user.sees("The fit converged.");
  await user.seesChart("Trace of range_km");
  await user.choose("Parameter", "nugget");
  await user.seesChart("Posterior density of nugget");
  await user.seesChart("Semivariance");
  await user.page.getByRole("row", { name: /^range_km \d/ }).waitFor();
}

async function exploreMap(user: Visitor): Promise<void> {
  const { page } = user;
  await user.follow("Open map");
  await user.seesHeading("9 Feb 2024");
  const lastDay = await user.seesPainted(page.locator(FIELD));
  await page.getByRole("slider", { name: "Time" }).press("ArrowLeft");
  await user.seesHeading("8 Feb 2024");
  assert.notEqual(await user.seesPainted(page.locator(FIELD)), lastDay);

  await page.getByRole("application", { name: "Map" }).click();
  await user.sees("Predicted for a monitor placed here");
  await user.seesChart("Predictions from 1 Jan 2024");
  await user.choose("Place", MARKUP);
  await user.seesHeading(MARKUP);
  await user.sees("Measured");
  await page.getByRole("radio", { name: "Uncertainty" }).check();
  await page.waitForURL(/layer=sd/);
}

async function share(user: Visitor, step: TestContext, screen: Screen): Promise<void> {
  const friend = await Visitor.open(step, user.page.url(), screen);
  await friend.seesHeading("8 Feb 2024");
  await friend.seesHeading(MARKUP);
  await friend.seesPainted(friend.page.locator(FIELD));
  assert.ok(await friend.page.getByRole("radio", { name: "Uncertainty" }).isChecked());
  await friend.settles();
}

async function validate(user: Visitor): Promise<void> {
  await user.follow("Validation");
  await user.page.getByRole("checkbox", { name: /^multiscale/ }).uncheck();
  await user.press("Start validation");
  await user.seesHeading("Model comparison");
  for (const model of ["gp", "idw"])
    await user.page
      .getByRole("row", { name: new RegExp(`^${model}\\b`) })
      .first()
      .waitFor();
  await user.seesChart("Observed against predicted");
  await user.seesChart("PIT histogram");
}

async function findExceedances(user: Visitor): Promise<void> {
  await user.follow("Exceedance");
  await user.page.getByRole("spinbutton", { name: "Threshold" }).fill("50");
  await user.page.getByRole("spinbutton", { name: "At least" }).fill("3");
  await user.page.getByRole("spinbutton", { name: "Realisations" }).fill("100");
  await user.press("Start exceedance");
  await user.seesHeading("PM10 above 50");
  await user.seesPainted(user.page.locator(FIELD).first());
}

async function readEpisodes(user: Visitor): Promise<void> {
  await user.follow("Episodes");
  await user.page.getByRole("textbox", { name: "Breaks" }).fill("20, 35");
  await user.press("Show episodes");
  await user.page.waitForURL(/breaks=20,35/);
  await user.seesHeading("From one day to the next");
  await user.sees(MARKUP);
  await user.settles();
  await user.choose("Station", MARKUP);
  await user.seesHeading("Time in each state");
}

const STEPS = {
  "creates a network": createNetwork,
  "uploads stations and readings": upload,
  "fits a model": fit,
  "explores the map": exploreMap,
  "shares the view": share,
  "validates two models": validate,
  "maps exceedances": findExceedances,
  "reads the episodes": readEpisodes,
};

for (const screen of ["desktop", "phone"] as const) {
  test(`a user on a ${screen}`, async (journey) => {
    const user = await Visitor.open(journey, "/#/data?new=1", screen);
    for (const [name, act] of Object.entries(STEPS)) {
      let isDone = false;
      await journey.test(name, async (step) => {
        await act(user, step, screen);
        await user.settles();
        isDone = true;
      });
      // Later steps would only wait for what this one should have made.
      if (!isDone) break;
    }
  });
}
