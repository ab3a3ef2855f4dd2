// Calls to the service: the key, its refusals, paging, downloads and jobs.

import { el } from "../ui/dom";
import { offerAnotherKey, replaceKey, storedKey } from "./key";
import { type Query, withQuery } from "./query";
import type { Schema } from "./types";

const POLL_MILLISECONDS = 700;

/** A refusal by the service. The message is its `detail`. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function networkPath(name: string): string {
  return `/v1/networks/${encodeURIComponent(name)}`;
}

export function isRunning(job: Pick<Schema["Job"], "status">): boolean {
  return job.status === "queued" || job.status === "running";
}

/** A client whose requests all end when its signal aborts. */
export class Api {
  constructor(readonly signal: AbortSignal) {}

  /** A client that also stops at another signal. */
  until(signal: AbortSignal): Api {
    return new Api(AbortSignal.any([this.signal, signal]));
  }

  async get<Reply>(path: string, query?: Query): Promise<Reply> {
    return (await this.send("GET", withQuery(path, query))).json();
  }

  /** A `Blob` or `File` is sent as it is, and anything else as JSON. */
  async post<Reply>(path: string, body: unknown, query?: Query): Promise<Reply> {
    return (await this.send("POST", withQuery(path, query), body)).json();
  }

  async put<Reply>(path: string, body: unknown): Promise<Reply> {
    return (await this.send("PUT", path, body)).json();
  }

  async delete(path: string): Promise<void> {
    await this.send("DELETE", path);
  }

  /** Every row of a paged table. */
  async rows<Row>(path: string, query?: Query): Promise<Row[]> {
    const pages: Row[][] = [];
    let next: string | null | undefined = withQuery(path, query);
    while (next) {
      const page: { rows: Row[]; next?: string | null } = await this.get(next);
      pages.push(page.rows);
      next = page.next;
    }
    return pages.flat();
  }

  /** Saves a reply as a file. A plain link could not carry the key. */
  async download(path: string, query: Query, filename: string): Promise<void> {
    const reply = await this.send("GET", withQuery(path, query));
    const href = URL.createObjectURL(await reply.blob());
    el("a", { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Polls a job until it has succeeded, failed or been cancelled. */
  async watch<Job extends Pick<Schema["Job"], "status">>(
    path: string,
    onProgress: (job: Job) => void,
  ): Promise<Job> {
    for (;;) {
      const job = await this.get<Job>(path);
      if (!isRunning(job)) return job;
      onProgress(job);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  /** Sends one request, asking for a key and sending it again for as long as the answer is 401 or 403. */
  async send(method: string, url: string, body?: unknown): Promise<Response> {
    const isJson = body !== undefined && !(body instanceof Blob);
    for (;;) {
      const key = storedKey();
      const reply = await fetch(url, {
        method,
        signal: this.signal,
        headers: {
          ...(key && { authorization: `Bearer ${key}` }),
          ...(isJson && { "content-type": "application/json" }),
        },
        body: isJson ? JSON.stringify(body) : (body as Blob | undefined),
      }).catch((error: unknown) => {
        throw this.signal.aborted ? error : new ApiError(0, "The service cannot be reached.");
      });
      if (reply.ok) return reply;
      const refusal = await refusalOf(reply);
      if (reply.status !== 401 && reply.status !== 403) throw refusal;
      const alreadyReplaced = storedKey() !== null && storedKey() !== key;
      if (alreadyReplaced) continue;
      if (reply.status === 403) {
        if (!(await offerAnotherKey(refusal.message))) throw refusal;
      } else if (!(await replaceKey(key !== null))) {
        throw new ApiError(401, "This needs an API key.");
      }
    }
  }
}

async function refusalOf(reply: Response): Promise<ApiError> {
  // A proxy in front of the service answers in its own words.
  if (!reply.headers.get("content-type")?.includes("problem+json")) {
    return new ApiError(reply.status, `The service answered ${reply.status} ${reply.statusText}`);
  }
  const problem: Schema["Problem"] = await reply.json();
  return new ApiError(reply.status, problem.detail);
}
