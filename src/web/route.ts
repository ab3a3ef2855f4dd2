// The view's state, kept in the address as `#/view?name=value` so that it can be shared.

import { type Query, withQuery } from "./api/query";

export function currentRoute(): { view: string; params: URLSearchParams } {
  const [, view = "", search = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "map", params: new URLSearchParams(search) };
}

/** The address of a view. It stays in the current network unless `params` names one. */
export function href(view: string, params: Query = {}): string {
  return withQuery(`#/${view}`, { network: currentRoute().params.get("network"), ...params });
}

/** Opens a view afresh, as a new entry in the history. */
export function navigate(view: string, params: Query = {}): void {
  const target = href(view, params);
  if (target === location.hash) reload();
  else location.hash = target;
}

/** Opens the current view with some parameters changed, as a new entry in the history. */
export function change(params: Query): void {
  const route = currentRoute();
  navigate(route.view, { ...Object.fromEntries(route.params), ...params });
}

/** Writes parameters to the address without drawing anything. `null` removes one. */
export function remember(params: Query, entry: "replace" | "push" = "replace"): void {
  const route = currentRoute();
  const target = href(route.view, { ...Object.fromEntries(route.params), ...params });
  if (target !== location.hash) history[`${entry}State`](null, "", target);
}

export function reload(): void {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function onRouteChange(listener: () => void): void {
  addEventListener("hashchange", listener);
}
