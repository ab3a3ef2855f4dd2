// The form that creates a network.

import { type Api, networkPath } from "../../api/client";
import { requireKey } from "../../api/key";
import type { Schema } from "../../api/types";
import { href, navigate } from "../../route";
import { card } from "../../ui/blocks";
import { field } from "../../ui/controls";
import { el } from "../../ui/dom";
import { actionForm, checkbox } from "../../ui/forms";

export function networkForm(api: Api, canGoBack: boolean): HTMLElement {
  const name = el("input", { required: true, maxLength: 64, autocapitalize: "none", placeholder: "my-city" });
  const zone = el("input", {
    required: true,
    value: Intl.DateTimeFormat().resolvedOptions().timeZone,
    attributes: { list: "time-zones" },
  });
  const zones = Intl.supportedValuesOf("timeZone").map((value) => el("option", { value }));
  const isPublic = el("input", { type: "checkbox" });

  const create = async (): Promise<void> => {
    const wanted = name.value.trim();
    await requireKey();
    // PUT would change a network of that name, and could make a private one public.
    const existing = await api.rows<Schema["Network"]>("/v1/networks");
    if (existing.some((network) => network.name === wanted)) {
      throw new Error(`There is already a network named ${wanted}.`);
    }
    await api.put(networkPath(wanted), { time_zone: zone.value.trim(), public: isPublic.checked });
    navigate("data", { network: wanted });
  };
  const form = actionForm(
    "Create network",
    create,
    [
      field("Name", name, "Letters, digits, dots, dashes and underscores."),
      field(
        "Time zone",
        zone,
        "A name such as Europe/Madrid, or an offset such as +01:00. It is fixed once there are readings.",
      ),
      el("datalist", { id: "time-zones" }, zones),
      checkbox("Public: anyone can read its data and results", isPublic),
    ],
    canGoBack && el("a", { class: "button", href: href("data") }, "Cancel"),
  );
  return el("div", { class: "network-form" }, card(null, form));
}
