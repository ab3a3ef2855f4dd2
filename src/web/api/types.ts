// The API's types, which `npm run types` generates from openapi.yaml.

import type { components } from "./schema";

export type Schema = components["schemas"];
