// What validations and exceedances share as jobs: their list, their form, and the wait for a result.

import { isRunning } from "../../api/client";
import type { Schema } from "../../api/types";
import { href, navigate, reload } from "../../route";
import { type Column, card, heading, notice, statusBadge, table } from "../../ui/blocks";
import { button } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { moment } from "../../ui/format";
import { emptyState, followJob, isAbort, messageOf } from "../../ui/states";
import type { Page } from "../page";

/** The view, its parameter for a job's id, and the API's noun are all this word. */
type Kind = "validation" | "exceedance";

export type JobOf<Request> = Omit<Schema["Job"], "request"> & { request: Request };

export function jobList<Request>(
  kind: Kind,
  jobs: JobOf<Request>[],
  title: (request: Request) => string,
  columns: Column<JobOf<Request>>[],
): HTMLElement {
  const link = (job: JobOf<Request>): Child =>
    el("a", { href: href(kind, { [kind]: job.id }) }, title(job.request));
  return card(
    `Earlier ${kind}s`,
    jobs.length === 0
      ? emptyState(`No ${kind} yet`, "Start one above. Its report stays here, at an address you can share.")
      : table(
          [
            { title: "Report", cell: link },
            { title: "Status", cell: (job) => statusBadge(job.status) },
            ...columns,
            { title: "Started", cell: (job) => moment(job.created_at) },
          ],
          jobs,
        ),
  );
}

/** A form that submits `request()` and opens the new job. A refusal leaves the fields as they are. */
export function jobForm({ api }: Page, kind: Kind, request: () => unknown, ...fields: Child[]): HTMLElement {
  const refusal = el("div", { hidden: true });
  const start = el("button", { class: "button primary" }, `Start ${kind}`);
  const onsubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    start.disabled = true;
    refusal.hidden = true;
    try {
      const { id } = await api.post<Schema["Accepted"]>(`/v1/${kind}s`, await request());
      navigate(kind, { [kind]: id });
    } catch (error) {
      fill(refusal, notice("bad", messageOf(error)));
      refusal.hidden = false;
    }
    start.disabled = false;
  };
  return card(
    `New ${kind}`,
    el("form", { class: "stack", onsubmit }, fields, refusal, el("div", { class: "row" }, start)),
  );
}

export function listLink(kind: Kind): HTMLElement {
  return el("a", { class: "button quiet", href: href(kind) }, `All ${kind}s`);
}

/** A button that waits for its action, and says beside itself why that failed. */
export function actionButton(label: string, action: () => Promise<void>): HTMLElement {
  const failure = el("small", { class: "refused", role: "alert" });
  const control = button(label, async () => {
    control.disabled = true;
    fill(failure);
    await action().catch((error: unknown) => fill(failure, !isAbort(error) && messageOf(error)));
    control.disabled = false;
  });
  return el("span", { class: "row no-print" }, control, failure);
}

/** The job once it has succeeded. Until then the page shows its progress, or why there is no result. */
export async function succeededJob<Job extends Pick<Schema["Job"], "status" | "progress" | "error">>(
  { api, root }: Page,
  kind: Kind,
  id: string,
): Promise<Job | null> {
  const path = `/v1/${kind}s/${encodeURIComponent(id)}`;
  const title = kind === "validation" ? "Validation" : "Exceedance";
  let job = await api.get<Job>(path);
  if (isRunning(job)) {
    const progress = el("div", {});
    const cancel = actionButton("Cancel", () => api.delete(path).then(reload));
    const hint = el("p", { class: "muted" }, "It keeps running if you leave this page.");
    fill(root, heading(title, null, listLink(kind)), card("Working", progress, hint, cancel));
    job = await followJob<Job>(api, path, progress);
  }
  fill(root);
  if (job.status === "succeeded") return job;
  const outcome =
    job.status === "failed"
      ? notice("bad", `This ${kind} failed. `, messageOf(job.error))
      : notice("warn", `This ${kind} was cancelled.`);
  fill(root, heading(title, null, listLink(kind)), outcome);
  return null;
}
