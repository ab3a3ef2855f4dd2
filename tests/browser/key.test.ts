// What needs a key, and how the page asks for it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { loadPanel, MARKUP } from "./panel.ts";
import { service, Visitor } from "./visitor.ts";

test("a private network asks for a key, refuses a wrong one and can forget the right one", async (context) => {
  const network = await loadPanel(service);
  const user = await Visitor.open(context, `/#/data?network=${network}`);
  await user.enterKey("not-the-key-0123456789");
  await user.sees("did not accept that key");
  assert.equal(await user.page.getByText(MARKUP).count(), 0);
  await user.enterKey();
  await user.sees(MARKUP);
  user.forgive(401);
  user.forgive(401);

  await user.page.reload();
  await user.sees(MARKUP);
  await user.settles();
  assert.deepEqual(await user.page.context().storageState(), { cookies: [], origins: [] });

  await user.press("Forget key");
  await user.press("Cancel");
  await user.sees("This needs an API key.");
  user.forgive(401);
});

test("a public network and its baseline fit are read without a key", async (context) => {
  const network = await loadPanel(service, true);
  await service.call("POST", "fits", { network, pollutant: "pm10", model: "idw" });
  const user = await Visitor.open(context, `/#/data?network=${network}`);
  await user.sees(MARKUP);
  await user.follow("Fits");
  await user.follow("PM10 · idw");
  await user.sees("Nothing was sampled.");
  await user.sees("Variograms need a key");
  await user.settles();
  assert.equal(await user.page.getByRole("button", { name: "Delete" }).count(), 0);
});

test("a key without the scope is told why, stays in use, and can be exchanged", async (context) => {
  const network = await loadPanel(service);
  await service.call("POST", "fits", { network, pollutant: "pm10", model: "idw" });
  const request = { name: "reader", scopes: ["read"], networks: [network] };
  const { key } = await service.call<{ key: string }>("POST", "keys", request);
  const user = await Visitor.open(context, `/#/fits?network=${network}`);
  await user.enterKey(key);
  await user.follow("PM10 · idw");
  await user.sees("Nothing was sampled.");
  await user.press("Delete");
  await user.press("Delete");
  await user.sees("Not allowed: this needs a key with the scope");
  assert.equal(await user.page.evaluate(() => sessionStorage.getItem("hazefield-key")), key);
  await user.enterKey();
  await user.seesHeading("New fit");
  user.forgive(401);
  user.forgive(403);
});
