// The Episodes view.

import { heading } from "../../ui/blocks";
import type { Page } from "../page";

export async function render({ root }: Page): Promise<void> {
  root.append(heading("Episodes"));
}
