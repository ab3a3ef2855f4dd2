// The service under test, with a private Postgres of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const BUILT = fileURLToPath(new URL("../../target/release/hazefield", import.meta.url));

export class Service {
  readonly origin: string;
  readonly key: string;
  readonly stop: () => Promise<void>;

  private constructor(origin: string, key: string, stop: () => Promise<void>) {
    this.origin = origin;
    this.key = key;
    this.stop = stop;
  }

  /** `BROWSER_TEST_BINARY` names another program. `BROWSER_TEST_ORIGIN` and `BROWSER_TEST_KEY` name a running one. */
  static async start(): Promise<Service> {
    const { BROWSER_TEST_BINARY = BUILT, BROWSER_TEST_ORIGIN, BROWSER_TEST_KEY = "", PATH } = process.env;
    if (BROWSER_TEST_ORIGIN) return new Service(BROWSER_TEST_ORIGIN, BROWSER_TEST_KEY, async () => {});

    const folder = await mkdtemp(join(tmpdir(), "hazefield-"));
    // Under root, Postgres runs as another user, who has to pass through.
    await chmod(folder, 0o711);
    const key = randomUUID();
    // Nothing else is inherited, so a developer's DATABASE_URL is never written to.
    const env = {
      PATH,
      HAZEFIELD_DATA_DIR: join(folder, "data"),
      HAZEFIELD_LISTEN: "127.0.0.1:0",
      HAZEFIELD_API_KEY: key,
    };
    const child = spawn(BROWSER_TEST_BINARY, ["serve"], { env, stdio: ["ignore", "ignore", "pipe"] });
    const exit = once(child, "close");
    const log: string[] = [];
    const origin = await new Promise<string>((resolve, reject) => {
      createInterface(child.stderr).on("line", (line) => {
        log.push(line);
        const address = /listening on (http:\S+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
      exit.then(() => reject(new Error(`The service did not start:\n${log.join("\n")}`)), reject);
    });
    return new Service(origin, key, async () => {
      child.kill();
      await exit;
      await rm(folder, { recursive: true });
      assert.deepEqual(
        log.filter((line) => line.includes(key)),
        [],
      );
    });
  }

  /** Calls the API directly, to set up or to check what the page did. */
  async call<Reply>(method: string, path: string, body?: string | object): Promise<Reply> {
    const reply = await fetch(`${this.origin}/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${this.key}` },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await reply.text();
    assert.ok(reply.ok, text);
    return JSON.parse(text);
  }

  /** Starts a job such as one of `fits`, and returns its id once it has ended. */
  async finish(jobs: string, request: object): Promise<string> {
    const { id } = await this.call<{ id: string }>("POST", jobs, request);
    while (!(await this.call<{ finished_at?: string }>("GET", `${jobs}/${id}`)).finished_at)
      await setTimeout(100);
    return id;
  }
}
