import { runGame } from "./kit/game.js";
import { drawMascot } from "./bunny.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud({ gems, gemCount }) {
  return { goal: gems.length ? `Gems ${gemCount - gems.length} / ${gemCount}` : "Find the portal" };
}

runGame({ settings, newGame, update, react, draw, drawCover, drawMascot, hud });
