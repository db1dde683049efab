import { runGame } from "./kit/kit.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { turnControls } from "./layout.js";
import { levels } from "./levels.js";
import { drawMascot } from "./penguin.js";
import { movesLeft, newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud(state) {
  const left = movesLeft(state);
  return { text: `Moves left ${left}`, urgent: left <= settings.fewMoves };
}

function describe(state) {
  return { rows: levels[state.level].rows, board: state.board, movesLeft: movesLeft(state), outcome: state.outcome };
}

const turnedUpdate = (state, controls, dt) => update(state, turnControls(state, controls), dt);

runGame({ levels, newGame, update: turnedUpdate, react, draw, drawCover, drawMascot, hud, describe });
