// The levels are in levels.json. Creatures and things go in the row just above an island.
// The fox jumps 3 tiles up or across a gap of 4. A mushroom throws it 7 tiles up.

import { loadLevels } from "./kit/kit.js";

export const levels = await loadLevels({ sky: "dusk" });
