// What the views of jobs share: their list, their form, their buttons, and the wait for a result.

import { type Api, isRunning } from "../../api/client";
import { requireKey, storedKey } from "../../api/key";
import type { Schema } from "../../api/types";
import { href, navigate, reload } from "../../route";
import { type Column, card, heading, notice, statusBadge, table } from "../../ui/blocks";
import { button } from "../../ui/controls";
import { type Child, el, fill } from "../../ui/dom";
import { moment } from "../../ui/format";
import { actionForm, confirmButton } from "../../ui/forms";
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
  const start = async (): Promise<void> => {
    await requireKey();
    const { id } = await api.post<Schema["Accepted"]>(`/v1/${kind}s`, await request());
    navigate(kind, { [kind]: id });
  };
  return card(`New ${kind}`, actionForm(`Start ${kind}`, start, fields));
}

function jobPath(kind: Kind, id: string): string {
  return `/v1/${kind}s/${encodeURIComponent(id)}`;
}

export function deleteButton({ api }: Page, kind: Kind, id: string): Child {
  const remove = async (): Promise<void> => {
    await api.delete(jobPath(kind, id));
    navigate(kind);
  };
  return storedKey() && confirmButton("Delete", `Delete this ${kind}?`, "Links to it stop working.", remove);
}

export function cancelButton(api: Api, path: string, noun: string): Child {
  const cancel = async (): Promise<void> => {
    // DELETE removes a job that has ended while the question was open.
    if (isRunning(await api.get<Schema["Job"]>(path))) await api.delete(path);
    reload();
  };
  return (
    storedKey() && confirmButton(`Cancel ${noun}`, `Cancel this ${noun}?`, "The work so far is lost.", cancel)
  );
}

/** A link back to the list, followed by whatever `facts` there are. */
export function subtitle(kind: Kind, ...facts: (string | undefined)[]): Child {
  const known = facts.filter(Boolean);
  const link = el("a", { href: href(kind) }, `All ${kind}s`);
  return [el("span", { class: "no-print" }, link, known.length > 0 && " · "), known.join(" · ")];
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
  page: Page,
  kind: Kind,
  id: string,
): Promise<Job | null> {
  const { api, root } = page;
  const path = jobPath(kind, id);
  const title = kind === "validation" ? "Validation" : "Exceedance";
  let job = await api.get<Job>(path);
  if (isRunning(job)) {
    const progress = el("div", {});
    const hint = el("p", { class: "muted" }, "It keeps running if you leave this page.");
    fill(
      root,
      heading(title, subtitle(kind), cancelButton(api, path, kind)),
      card("Working", progress, hint),
    );
    job = await followJob<Job>(api, path, progress);
  }
  fill(root);
  if (job.status === "succeeded") return job;
  const outcome =
    job.status === "failed"
      ? notice("bad", `This ${kind} failed. `, messageOf(job.error))
      : notice("warn", `This ${kind} was cancelled.`);
  fill(root, heading(title, subtitle(kind), deleteButton(page, kind, id)), outcome);
  return null;
}
