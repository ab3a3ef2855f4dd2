// Starts the page, and shows the view that the address names.

import "./styles/index.css";
import { Api, networkPath } from "./api/client";
import { onKeyChange } from "./api/key";
import type { Schema } from "./api/types";
import { header } from "./header";
import { currentRoute, onRouteChange, remember } from "./route";
import { el } from "./ui/dom";
import { errorState, isAbort, loadingState } from "./ui/states";
import { views } from "./views";

const top = el("header", { class: "top" });
const content = el("main", { tabIndex: -1 });
document.body.append(top, content);
let visit = new AbortController();

/** The network of the newest finished fit, so that the bare address opens onto a map. */
async function defaultNetwork(api: Api, networks: Schema["Network"][]): Promise<string | undefined> {
  if (networks.length < 2) return networks[0]?.name;
  const { rows } = await api.get<{ rows: Schema["Job"][] }>("/v1/fits");
  return rows.find((fit) => fit.status === "succeeded")?.network ?? networks[0]?.name;
}

async function show(): Promise<void> {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const api = new Api(signal);
  const { view: name, params } = currentRoute();
  const view = views.find((candidate) => candidate.name === name) ?? views[0];
  document.title = `${view.title} · hazefield`;
  if (!top.hasChildNodes()) top.append(...header(view.name, [], null));

  // Each visit has its own root, so a view that answers late writes to nothing visible.
  const root = el("div", { class: `view view-${view.name}` });
  content.replaceChildren(root, loadingState());
  try {
    let networks = await api.rows<Schema["Network"]>("/v1/networks");
    const chosen = params.get("network") ?? (await defaultNetwork(api, networks));
    const isListed = networks.some((listed) => listed.name === chosen);
    // The picker must be there even if the address names a network that cannot be opened.
    if (!isListed) top.replaceChildren(...header(view.name, networks, null));
    const network = chosen ? await api.get<Schema["NetworkDetails"]>(networkPath(chosen)) : null;
    // A private network opens only after a key was entered, and the key may reveal others too.
    if (network && !isListed) networks = await api.rows("/v1/networks");
    if (network) remember({ network: network.name });
    const hadFocus = top.contains(document.activeElement);
    top.replaceChildren(...header(view.name, networks, network?.name ?? null));
    if (hadFocus) content.focus({ preventScroll: true });
    await view.render({ root, api, signal, network, params });
  } catch (error) {
    if (!isAbort(error)) root.replaceChildren(errorState(error, show));
  }
  root.nextElementSibling?.remove();
}

onRouteChange(show);
onKeyChange(show);
void show();
