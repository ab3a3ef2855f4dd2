// Buttons and form fields.

import { type Child, el } from "./dom";

export type Option = string | { value: string; label: string };

export function button(
  label: Child,
  onClick: () => unknown,
  kind: "plain" | "primary" | "quiet" | "danger" = "plain",
): HTMLButtonElement {
  return el("button", { type: "button", class: `button ${kind}`, onclick: () => onClick() }, label);
}

export function field(label: string, control: HTMLElement, hint?: string): HTMLElement {
  return el("label", { class: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));
}

export function select(
  options: readonly Option[],
  chosen?: string | null,
  onChange?: (value: string) => void,
): HTMLSelectElement {
  const control = el(
    "select",
    { onchange: () => onChange?.(control.value) },
    options.map(spelledOut).map(({ value, label }) => el("option", { value }, label)),
  );
  if (options.some((option) => spelledOut(option).value === chosen)) control.value = chosen ?? "";
  return control;
}

/** A few choices side by side. They are radio buttons, so the arrow keys work. */
export function segmented(
  name: string,
  options: readonly Option[],
  chosen: string,
  onChange: (value: string) => void,
): HTMLElement {
  const choices = options.map(spelledOut).map(({ value, label }) => {
    const radio = el("input", { type: "radio", name, value, checked: value === chosen });
    radio.onchange = () => onChange(value);
    return el("label", {}, radio, el("span", {}, label));
  });
  return el("div", { class: "segmented", role: "radiogroup", ariaLabel: name }, choices);
}

function spelledOut(option: Option): { value: string; label: string } {
  return typeof option === "string" ? { value: option, label: option } : option;
}
