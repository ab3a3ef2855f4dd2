// The Data and Fits views away from the straight path: doubtful files, gaps, refusals and second thoughts.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { loadPanel, MARKUP, READING_COUNT } from "./panel.ts";
import { service, Visitor } from "./visitor.ts";

async function openPanel(context: TestContext, view: string): Promise<[Visitor, string]> {
  const network = await loadPanel(service);
  const user = await Visitor.open(context, `/#/${view}?network=${network}`);
  await user.enterKey();
  user.forgive(401);
  return [user, network];
}

async function storedCount(network: string): Promise<number> {
  return (await service.call<{ rows: unknown[] }>("GET", `networks/${network}/readings`)).rows.length;
}

test("an ambiguous date is settled by an option, stored only once confirmed, and undone", async (context) => {
  const [user, network] = await openPanel(context, "data");
  await user.chooseFile("Readings file", "station;date;pm10\nS01;03/04/2024;12,5\n");
  await user.page.getByRole("alert").getByText("date_order").waitFor();
  user.forgive(422);
  assert.ok(await user.page.getByRole("button", { name: "Confirm upload" }).isDisabled());

  await user.choose("Date order", "dmy");
  await user.press("Check again");
  await user.sees("3 Apr 2024 to 3 Apr 2024");
  assert.equal(await storedCount(network), READING_COUNT);
  await user.press("Confirm upload");
  await user.sees("Stored 1 new");
  assert.equal(await storedCount(network), READING_COUNT + 1);

  await user.page.getByRole("row", { name: "3 Apr 2024" }).getByRole("button", { name: "Undo" }).click();
  await user.press("Undo");
  await user.page.getByRole("row", { name: "undone" }).waitFor();
  assert.equal(await storedCount(network), READING_COUNT);
});

test("the picture of gaps is painted, and read by keyboard and pointer", async (context) => {
  const [user] = await openPanel(context, "data");
  const picture = user.page.getByRole("application", { name: "99.4% covered" });
  await user.seesPainted(picture.locator("canvas"), 2);
  await picture.press("ArrowRight");
  await user.sees("2 Jan 2024: 100% covered");
  await picture.press("ArrowRight");
  await user.sees("3 Jan 2024: no valid reading");
  assert.ok((await picture.getByRole("status").innerText()).startsWith(MARKUP));

  const { width = 0, height = 0 } = (await picture.boundingBox()) ?? {};
  await picture.hover({ position: { x: width - 2, y: height - 2 } });
  assert.match(await picture.getByRole("status").innerText(), /^S11\n9 Feb 2024/);

  await user.page.getByLabel("From").fill("2025-01-01");
  await user.sees("No readings in this period");
  await user.settles();
});

test("creating a network never changes one of the same name", async (context) => {
  const [user, network] = await openPanel(context, "data");
  await user.follow("New network");
  await user.page.getByRole("textbox", { name: "Name" }).fill(network);
  await user.page.getByLabel("Time zone").fill("Europe/Berlin");
  await user.page.getByLabel("Public").check();
  await user.press("Create network");
  await user.sees("There is already a network");
  assert.equal((await service.call<{ public: boolean }>("GET", `networks/${network}`)).public, false);
});

test("a refused fit says why, and a running one is cancelled and deleted", async (context) => {
  const [user, network] = await openPanel(context, "fits");
  await user.page.getByLabel("From").fill("2030-01-01");
  await user.press("Start fit");
  await user.page.getByRole("alert").getByText("pm10").waitFor();
  user.forgive(422);

  await user.page.getByLabel("From").fill("");
  await user.page.getByText("More options").click();
  await user.page.getByLabel("Effective draws").fill("20000");
  await user.press("Start fit");
  await user.page.getByRole("progressbar").waitFor();
  await user.press("Cancel fit");
  await user.press("Cancel fit");
  await user.seesHeading("The fit was cancelled");

  await user.press("Delete");
  await user.press("Delete");
  await user.seesHeading("New fit");
  assert.deepEqual((await service.call<{ rows: unknown[] }>("GET", `fits?network=${network}`)).rows, []);
});

test("a failed request gives an error that can be retried", async (context) => {
  const [user] = await openPanel(context, "fits");
  await user.seesHeading("New fit");
  await user.page.route("**/coverage?*", (route) => route.fulfill({ status: 502 }), { times: 1 });
  await user.follow("Data");
  await user.sees("The service answered 502");
  user.forgive(502);
  await user.press("Try again");
  await user.sees(MARKUP);
  await user.settles();
});
