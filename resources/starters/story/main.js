import { runGame } from "./kit/kit.js";
import { drawMascot } from "./cast.js";
import { draw, drawCover } from "./draw.js";
import { endingsFound, newGame, update } from "./rules.js";
import { chapters } from "./story.js";

runGame({
  levels: chapters,
  newGame,
  update,
  draw,
  drawCover,
  drawMascot,
  hud: ({ bag }) => bag,
  describe: ({ page, bag }) => ({ page, bag, endings: endingsFound() }),
  scenes: { "full-bag": (state) => Object.assign(state, { page: "lighthouse", bag: ["Matches", "Moon tea"] }) },
});
