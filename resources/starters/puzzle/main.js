import { runGame } from "./kit/game.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { levels } from "./levels.js";
import { drawMascot } from "./penguin.js";
import { movesLeft, newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud(state) {
  const left = movesLeft(state);
  return { goal: `Moves left ${left}`, urgent: left <= settings.fewMoves };
}

function describe(state) {
  return { board: state.board, movesLeft: movesLeft(state), outcome: state.outcome };
}

runGame({ settings, levels, newGame, update, react, draw, drawCover, drawMascot, hud, describe });
