// Someone at the page in Chromium, and the faults that no visit may show.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, type TestContext } from "node:test";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { Service } from "./service.ts";

export const SCREENS = {
  desktop: { viewport: { width: 1366, height: 850 } },
  phone: { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true },
};
export type Screen = keyof typeof SCREENS;

const PATIENCE_MILLISECONDS = Number(process.env.BROWSER_TEST_SECONDS ?? 120) * 1000;

/** Set for the tests of any file that imports this one. */
export let service: Service;
export let browser: Browser;

before(async () => {
  service = await Service.start();
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
});
after(async () => {
  await browser?.close();
  await service?.stop();
});

export class Visitor {
  readonly page: Page;
  private faults: string[] = [];

  private constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    page.on("console", (message) => message.type() === "error" && this.faults.push(message.text()));
    page.on("pageerror", (error) => this.faults.push(`uncaught: ${error.stack}`));
    page.on("dialog", (dialog) => {
      this.faults.push(`a script opened a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    const checkKey = (url: string) => url.includes(service.key) && this.faults.push(`the key is in ${url}`);
    page.on("framenavigated", (frame) => checkKey(frame.url()));
    page.on("request", (request) => {
      checkKey(request.url());
      if (new URL(request.url()).origin !== service.origin) this.faults.push(`request to ${request.url()}`);
    });
  }

  /** Opens an address in a browser that has never seen the service. The test fails if the visit has a fault. */
  static async open(test: TestContext, address: string, screen: Screen = "desktop"): Promise<Visitor> {
    const visitor = new Visitor(await browser.newPage({ ...SCREENS[screen], locale: "en-GB" }));
    test.after(async () => {
      await visitor.page.close();
      assert.deepEqual(visitor.faults, []);
    });
    await visitor.page.goto(new URL(address, service.origin).href);
    return visitor;
  }

  /** Chromium itself logs each refused request. This forgives one that the test provoked. */
  forgive(status: number): void {
    const index = this.faults.findIndex((fault) => fault.includes(`responded with a status of ${status}`));
    assert.ok(index >= 0, `no request was refused with ${status}`);
    this.faults.splice(index, 1);
  }

  async enterKey(key = service.key): Promise<void> {
    const dialog = this.page.getByRole("dialog", { name: "API key" });
    await dialog.getByLabel("API key").fill(key);
    await dialog.getByRole("button", { name: "Continue" }).click();
  }

  press(name: string): Promise<void> {
    return this.page.getByRole("button", { name, exact: true }).last().click();
  }

  follow(name: string): Promise<void> {
    return this.page.getByRole("link", { name, exact: true }).first().click();
  }

  choose(name: string, option: string): Promise<unknown> {
    return this.page.getByRole("main").getByRole("combobox", { name }).selectOption(option);
  }

  chooseFile(label: string, text: string): Promise<void> {
    return this.page
      .getByLabel(label)
      .setInputFiles({ name: "file.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  }

  sees(text: string | RegExp): Promise<void> {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  seesHeading(name: string | RegExp): Promise<void> {
    return this.page.getByRole("heading", { name }).first().waitFor();
  }

  /** Waits until a canvas has more colours than an empty frame would. Returns a digest of its pixels. */
  async seesPainted(canvas: Locator, colours = 10): Promise<number> {
    const digest = await this.page.waitForFunction(
      ({ element, least }) => {
        if (!(element instanceof HTMLCanvasElement) || element.width === 0) return 0;
        const image = element.getContext("2d")?.getImageData(0, 0, element.width, element.height);
        const pixels = new Uint32Array(image?.data.buffer ?? new ArrayBuffer(0));
        return new Set(pixels).size >= least && pixels.reduce((sum, pixel) => (31 * sum + pixel) >>> 0, 0);
      },
      { element: await canvas.elementHandle(), least: colours },
    );
    return Number(await digest.jsonValue());
  }

  seesChart(name: string | RegExp): Promise<number> {
    return this.seesPainted(this.page.getByRole("img", { name }).first().locator("canvas"));
  }

  /** Waits for the view to finish loading, and checks what holds for every view. */
  async settles(): Promise<void> {
    await this.page.waitForFunction(
      () => ![...document.querySelectorAll(".spinner")].some((one) => one.checkVisibility()),
    );
    assert.deepEqual(await this.page.getByRole("alert").filter({ hasText: /\S/ }).allInnerTexts(), []);
    assert.equal(await this.page.locator('img[src="x"]').count(), 0, "a name was read as markup");
    assert.doesNotMatch(await this.page.getByRole("main").innerText(), /\b(undefined|NaN|null)\b|\[object/);
    const width = await this.page.evaluate(() => document.documentElement.scrollWidth);
    assert.equal(width, this.page.viewportSize()?.width, "the page scrolls sideways");
    assert.deepEqual(this.faults, []);
  }
}
