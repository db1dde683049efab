import { runGame } from "./kit/game.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { drawMascot } from "./fox.js";
import { newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud({ fireflies }) {
  const caught = fireflies.filter((firefly) => firefly.caught).length;
  return { goal: `Fireflies ${caught} / ${fireflies.length}` };
}

runGame({ settings, newGame, update, react, draw, drawCover, drawMascot, hud });
