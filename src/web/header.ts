// The bar at the top: the views, the network picker and the key.

import { askForKey, forgetKey, storedKey } from "./api/key";
import type { Schema } from "./api/types";
import { href, navigate } from "./route";
import { button, select } from "./ui/controls";
import { el } from "./ui/dom";
import { views } from "./views";

export function header(current: string, networks: Schema["Network"][], network: string | null): Node[] {
  const links = views.map(({ name, title }) =>
    el("a", { href: href(name, { network }), ariaCurrent: name === current ? "page" : null }, title),
  );
  const picker = select(
    networks.map(({ name }) => name),
    network,
    (name) => navigate(current, { network: name }),
  );
  picker.ariaLabel = "Network";
  if (!network) picker.selectedIndex = -1;
  return [
    el(
      "a",
      { class: "brand", href: href("map", { network }) },
      el("img", { src: "/assets/icon.svg", alt: "", width: 26, height: 26 }),
      "hazefield",
    ),
    el("nav", { ariaLabel: "Views" }, links),
    el(
      "div",
      { class: "top-tools" },
      networks.length > 0 && picker,
      el("a", { class: "button quiet api-link", href: "/docs" }, "API"),
      storedKey() ? button("Forget key", forgetKey, "quiet") : button("Enter key", askForKey, "quiet"),
    ),
  ];
}
