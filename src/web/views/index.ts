// The views, in the order of the navigation.

import { render as data } from "./data";
import { render as episodes } from "./episodes";
import { render as exceedance } from "./exceedance";
import { render as fits } from "./fits";
import { render as map } from "./map";
import { render as validation } from "./validation";

export const views = [
  { name: "map", title: "Map", render: map },
  { name: "data", title: "Data", render: data },
  { name: "fits", title: "Fits", render: fits },
  { name: "validation", title: "Validation", render: validation },
  { name: "exceedance", title: "Exceedance", render: exceedance },
  { name: "episodes", title: "Episodes", render: episodes },
] as const;
