// Moves, undo, hearts and score. No drawing, sound or DOM: those answer to `state.events`.

import { distance } from "./kit/kit.js";
import { DIRECTIONS, groundAt, isSolved, move, newBoard } from "./board.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { points } = settings;

export function newGame(level = 0) {
  const state = { status: "playing", score: 0, hearts: settings.hearts, events: [] };
  enterLevel(state, level);
  return state;
}

export function update(state, controls, dt) {
  if (state.outcome) return wait(state, dt);
  for (const action of [...controls.pressed, ...repeats(state, controls, dt)]) {
    if (state.outcome) break;
    if (action in DIRECTIONS) walk(state, action);
    else if (action === "undo") rewind(state, state.history.length - 1);
    else if (action === "reset") rewind(state, 0);
  }
}

export const movesLeft = ({ level, history }) => levels[level].moves + settings.extraMoves - history.length;

function enterLevel(state, level) {
  Object.assign(state, {
    level,
    board: newBoard(levels[level].rows),
    history: [],
    facing: "down",
    repeat: null,
    outcome: null, // "solved" or "failed" during the pause that ends a level
    pause: settings.pause,
  });
  emit(state, "level", state.board.penguin);
}

function emit(state, type, { x, y }, gain = 0) {
  state.score += gain;
  state.events.push({ type, x, y, gain });
}

/** The most recent action happens again and again while it stays held. */
function repeats(state, { held, pressed }, dt) {
  if (pressed.length) state.repeat = { action: pressed.at(-1), timer: settings.repeat.after };
  if (!held.includes(state.repeat?.action)) state.repeat = null;
  if (!state.repeat) return [];
  state.repeat.timer -= dt;
  if (state.repeat.timer > 0) return [];
  state.repeat.timer = settings.repeat.every;
  return [state.repeat.action];
}

function walk(state, direction) {
  const { rows } = levels[state.level];
  const before = state.board;
  const board = move(rows, before, direction);
  state.facing = direction;
  if (!board) return emit(state, "bump", before.penguin);

  state.history.push(before);
  state.board = board;
  const crate = board.crates.find((each, i) => each !== before.crates[i]);
  if (!crate) {
    emit(state, "step", before.penguin);
  } else {
    emit(state, distance(crate, board.penguin) > 1 ? "slide" : "push", board.penguin);
    if (crate.sunk) emit(state, "splash", crate);
    if (groundAt(rows, crate) === "*") emit(state, "placed", crate);
  }

  if (isSolved(rows, board)) {
    state.outcome = "solved";
    emit(state, "solved", board.penguin, points.level + movesLeft(state) * points.spareMove);
  } else if (movesLeft(state) <= 0) {
    state.outcome = "failed";
    if (!settings.endlessHearts) state.hearts -= 1;
    emit(state, "failed", board.penguin);
    if (state.hearts <= 0) state.status = "lost";
  }
}

function rewind(state, moveCount) {
  if (!state.history.length) return;
  [state.board] = state.history.splice(moveCount);
  emit(state, "undo", state.board.penguin);
}

function wait(state, dt) {
  state.pause -= dt;
  if (state.pause > 0) return;
  if (state.outcome === "failed") {
    enterLevel(state, state.level);
  } else if (state.level + 1 < levels.length) {
    enterLevel(state, state.level + 1);
  } else {
    emit(state, "bonus", state.board.penguin, state.hearts * points.heartLeft);
    state.status = "won";
  }
}
