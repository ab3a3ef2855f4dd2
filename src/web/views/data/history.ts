// The uploads and invalidations so far, each of which can be undone.

import type { Api } from "../../api/client";
import { storedKey } from "../../api/key";
import type { Schema } from "../../api/types";
import { badge, table } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { moment, number, pollutantName } from "../../ui/format";
import { confirmButton } from "../../ui/forms";
import { emptyState } from "../../ui/states";
import { periodLabel, sourceName } from "./report";

/** An invalidation's report has none of a file's fields. */
type Upload = Omit<Schema["UploadRecord"], "report"> & { report: Partial<Schema["UploadReport"]> };

export async function history(api: Api, path: string, onUndone: () => void): Promise<Child> {
  // A network that is fed every hour has thousands, so only the first page is shown.
  const { rows, next } = await api.get<{ rows: Upload[]; next: string | null }>(`${path}/uploads`);
  if (rows.length === 0)
    return emptyState("No uploads yet", "Each file of readings is listed here, and can be undone.");

  const undo = ({ upload, undone }: Upload): Child => {
    if (undone) return badge("undone", "warn");
    const effect = "Its readings become what the other uploads would have left. Finished fits do not change.";
    return (
      storedKey() &&
      confirmButton("Undo", `Undo upload ${upload}?`, effect, async () => {
        await api.delete(`${path}/uploads/${upload}`);
        onUndone();
      })
    );
  };
  const variables = ({ report }: Upload) =>
    Object.keys(report.units ?? {})
      .map(pollutantName)
      .join(", ");
  return [
    table<Upload>(
      [
        { title: "No.", cell: ({ upload }) => upload },
        { title: "Received", cell: ({ received }) => moment(received) },
        {
          title: "What",
          cell: ({ reason, report }) =>
            report.source ? sourceName(report.source) : `Invalidation: ${reason}`,
        },
        { title: "Variables", cell: variables },
        { title: "Period", cell: ({ report }) => periodLabel(report) },
        { title: "New", cell: ({ report }) => number(report.inserted), numeric: true },
        { title: "Changed", cell: ({ report }) => number(report.updated), numeric: true },
        { title: "Skipped", cell: ({ report }) => number(report.skipped), numeric: true },
        { title: "", cell: undo, numeric: true },
      ],
      rows,
    ),
    next && el("small", { class: "muted" }, `These are the newest ${rows.length}. The API lists them all.`),
  ];
}
