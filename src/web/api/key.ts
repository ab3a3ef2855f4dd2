// The API key: asked for in a dialog and kept for this tab only.

import { button, field } from "../ui/controls";
import { el } from "../ui/dom";

const STORAGE_NAME = "hazefield-key";
const changes = new EventTarget();
let question: Promise<boolean> | null = null;

export function storedKey(): string | null {
  return sessionStorage.getItem(STORAGE_NAME);
}

/** Called when the user enters or forgets a key of their own accord. */
export function onKeyChange(listener: () => void): void {
  changes.addEventListener("change", listener);
}

export function forgetKey(): void {
  sessionStorage.removeItem(STORAGE_NAME);
  changes.dispatchEvent(new Event("change"));
}

export async function askForKey(): Promise<void> {
  if (await replaceKey()) changes.dispatchEvent(new Event("change"));
}

/** Asks before a change is sent, which spares sending a large file only to have it refused. */
export async function requireKey(): Promise<void> {
  if (!storedKey() && !(await replaceKey())) throw new Error("This needs an API key.");
}

/** Resolves to whether a key was entered. Requests refused together share one dialog. */
export function replaceKey(wasRefused = false): Promise<boolean> {
  sessionStorage.removeItem(STORAGE_NAME);
  return ask(wasRefused ? "The service did not accept that key." : null);
}

/** For what the present key may not do. It stays unless another is entered. */
export function offerAnotherKey(reason: string): Promise<boolean> {
  return ask(`Not allowed: ${reason}.`);
}

function ask(refusal: string | null): Promise<boolean> {
  question ??= keyDialog(refusal).finally(() => {
    question = null;
  });
  return question;
}

function keyDialog(refusal: string | null): Promise<boolean> {
  // The input has no name, so no submission can put the key in an address.
  const input = el("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A key has only ASCII characters",
  });
  const dialog = el("dialog", { ariaLabel: "API key" });
  dialog.append(
    el(
      "form",
      { method: "dialog", class: "stack" },
      el("h2", {}, "Enter your API key"),
      el("p", { class: "muted" }, "Private networks and all changes need a key. It stays in this tab."),
      refusal !== null && el("p", { class: "notice bad", role: "alert" }, refusal),
      field("API key", input),
      el(
        "div",
        { class: "row end" },
        button("Cancel", () => dialog.close()),
        el("button", { class: "button primary", value: "entered" }, "Continue"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      const entered = dialog.returnValue === "entered";
      if (entered) sessionStorage.setItem(STORAGE_NAME, input.value.trim());
      dialog.remove();
      resolve(entered);
    });
  });
}
