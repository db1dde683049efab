// On an upright screen a wide board is shown turned, so that it fills the screen. The rules never know.

import { stage } from "./kit/kit.js";
import { levels } from "./levels.js";

const TURNED_ACTIONS = { left: "up", up: "left", right: "down", down: "right" };

const isTurned = ({ level }) => stage.upright && levels[level].rows[0].length > levels[level].rows.length;

/** A tile or a direction, as it is shown. */
export const turn = (state, { x, y }) => (isTurned(state) ? { x: y, y: x } : { x, y });

export function shownRows(state) {
  const { rows } = levels[state.level];
  return isTurned(state) ? [...rows[0]].map((_, x) => rows.map((row) => row[x]).join("")) : rows;
}

export function turnControls(state, controls) {
  const turnAll = (actions) => actions.map((action) => TURNED_ACTIONS[action] ?? action);
  return isTurned(state) ? { ...controls, held: turnAll(controls.held), pressed: turnAll(controls.pressed) } : controls;
}
