// Drives a game's rules the way the kit does.

import { STEP } from "../kit/loop.js";
import { update } from "../rules.js";

/** Holds `held` for some steps, having newly pressed `pressed` on the first. Returns the events. */
export function play(state, steps, held = [], pressed = held) {
  for (let i = 0; i < steps && state.status === "playing"; i++) {
    update(state, { held, pressed: i ? [] : pressed }, STEP);
  }
  return (state.events ?? []).splice(0).map((event) => event.type);
}

export const seconds = (time) => Math.round(time / STEP);
