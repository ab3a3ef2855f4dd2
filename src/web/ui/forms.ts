// Forms and buttons that change something, and so have to wait and can fail.

import { notice } from "./blocks";
import { button } from "./controls";
import { type Child, el, fill } from "./dom";
import { isAbort, messageOf } from "./states";

export function checkbox(label: string, input: HTMLInputElement): HTMLElement {
  return el("label", { class: "checkbox" }, input, label);
}

/** A form that runs `action` once at a time, and shows why it failed. */
export function actionForm(
  label: string,
  action: () => Promise<void>,
  fields: Child,
  ...otherButtons: Child[]
): HTMLFormElement {
  const submit = el("button", { class: "button primary" }, label);
  const failure = el("div", { hidden: true });
  const onsubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    submit.disabled = failure.hidden = true;
    try {
      await action();
    } catch (error) {
      fill(failure, notice("bad", messageOf(error)));
      failure.hidden = isAbort(error);
    }
    submit.disabled = false;
  };
  return el(
    "form",
    { class: "stack", onsubmit },
    fields,
    failure,
    el("div", { class: "row" }, submit, otherButtons),
  );
}

/** A button that asks before it does something that cannot be taken back. */
export function confirmButton(
  label: string,
  question: string,
  effect: string,
  action: () => Promise<void>,
): HTMLElement {
  const ask = (): void => {
    const dialog = el("dialog", { ariaLabel: question, onclose: () => dialog.remove() });
    const keep = button("Go back", () => dialog.close());
    const words = [el("h2", {}, question), el("p", { class: "muted" }, effect)];
    dialog.append(actionForm(label, () => action().then(() => dialog.close()), words, keep));
    document.body.append(dialog);
    dialog.showModal();
    keep.focus();
  };
  return button(label, ask, "danger");
}
