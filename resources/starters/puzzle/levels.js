// The levels are in levels.json. `moves` is a level's budget: leave room above the shortest solution.

import { loadLevels } from "./kit/kit.js";

export const levels = await loadLevels({ moves: 99 });
