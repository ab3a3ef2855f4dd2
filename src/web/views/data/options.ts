// The upload options that settle what a file leaves open.

import type { Query } from "../../api/query";
import { field, select } from "../../ui/controls";
import { el } from "../../ui/dom";
import { actionForm } from "../../ui/forms";

export type Kind = "stations" | "readings";

interface UploadOption {
  /** The API's name, by which its refusals ask for it. */
  name: string;
  label: string;
  example?: string;
  choices?: Record<string, string>;
}

const OF_ANY_FILE: UploadOption[] = [
  { name: "columns", label: "What headings mean", example: "station:Site,ignore:Notes" },
  { name: "decimal", label: "Decimal mark", choices: { point: "Point: 1.5", comma: "Comma: 1,5" } },
  { name: "encoding", label: "Text encoding", example: "windows-1252" },
  { name: "sheet", label: "Workbook sheet" },
];

const OF_READINGS: UploadOption[] = [
  { name: "date_order", label: "Date order", choices: { dmy: "Day first", mdy: "Month first" } },
  { name: "time_zone", label: "The file's clock", example: "UTC" },
  {
    name: "stamps",
    label: "A time marks",
    choices: { start: "The start of a reading", end: "The end of a reading" },
  },
  { name: "duration", label: "A reading lasts", example: "15m, 1h or 1d" },
  { name: "unit", label: "Unit, if none is stated", example: "ppb" },
  { name: "reference_temperature", label: "Gases convert at, °C", example: "20" },
  { name: "station", label: "Station of every row" },
  { name: "variable", label: "Variable of every value", example: "pm10" },
  { name: "create_stations", label: "Unknown stations", choices: { true: "Add without a position" } },
  { name: "source", label: "Agency, or plain", example: "eea" },
];

export function optionsForm(kind: Kind, onCheck: (query: Query) => Promise<void>): HTMLDetailsElement {
  const controls = [...(kind === "readings" ? OF_READINGS : []), ...OF_ANY_FILE].map((option) => {
    const choices = Object.entries({ "": "Automatic", ...option.choices }).map(([value, label]) => ({
      value,
      label,
    }));
    const control = option.choices
      ? select(choices)
      : el("input", { placeholder: option.example ?? "", autocapitalize: "none" });
    return { ...option, control };
  });
  const fields = controls.map(({ name, label, control }) => field(label, control, `${name}=`));
  const check = () =>
    onCheck(Object.fromEntries(controls.map(({ name, control }) => [name, control.value.trim()])));
  return el(
    "details",
    { class: "upload-options" },
    el("summary", {}, "Read it differently"),
    actionForm("Check again", check, el("div", { class: "form-grid" }, fields)),
  );
}
