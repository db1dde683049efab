// The levels are in levels.json. The portal opens with the last gem. Beyond the map is rock.

import { loadLevels } from "./kit/kit.js";

export const levels = await loadLevels({ cave: "plum" });
