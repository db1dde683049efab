// The levels are in levels.json. `seeds` is the money at the start. In a wave, each letter is the first of a bug's name.

import { loadLevels } from "./kit/kit.js";

export const levels = await loadLevels({ seeds: 130, waves: ["aaaaaa", "aaallaaas", "llsaaaaaas"] });
