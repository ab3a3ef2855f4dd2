// What a view is given to draw with.

import type { Api } from "../api/client";
import type { Schema } from "../api/types";

export interface Page {
  /** Empty, and already in the document. */
  root: HTMLElement;
  /** Its requests end when the user leaves the view. */
  api: Api;
  signal: AbortSignal;
  /** Null while the caller can see no network. */
  network: Schema["NetworkDetails"] | null;
  params: URLSearchParams;
}
