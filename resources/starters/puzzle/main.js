import { runGame } from "./kit/game.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { drawMascot } from "./penguin.js";
import { movesLeft, newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud(state) {
  const left = movesLeft(state);
  return { goal: `Moves left ${left}`, urgent: left <= settings.fewMoves };
}

runGame({ settings, newGame, update, react, draw, drawCover, drawMascot, hud });
