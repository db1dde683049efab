// Plans a level on foot, without dashing: the nearest gem each time, then the portal.

import { distance } from "../kit/maths.js";
import { settings } from "../settings.js";
import { isRock } from "../world.js";
import { play } from "./play.js";
import { search } from "./search.js";

const { tile } = settings;
const moves = [[], ["left"], ["right"]].flatMap((x) => [[], ["up"], ["down"]].map((y) => [...x, ...y]));
const cellOf = ({ x, y }) => `${Math.floor(x / tile)},${Math.floor(y / tile)}`;
const key = ({ bunny, gems, time }) => [bunny.x / 12, bunny.y / 12, time * 2, gems.length].map(Math.round).join();

/** The walking distance from every floor tile to the nearest target. */
function floodFrom(level, targets) {
  const far = new Map(targets.map((target) => [cellOf(target), 0]));
  const queue = [...targets];
  for (const spot of queue) {
    for (const [dx, dy] of [[tile, 0], [-tile, 0], [0, tile], [0, -tile]]) {
      const next = { x: spot.x + dx, y: spot.y + dy };
      if (isRock(level, next.x, next.y) || far.has(cellOf(next))) continue;
      far.set(cellOf(next), far.get(cellOf(spot)) + tile);
      queue.push(next);
    }
  }
  return far;
}

export function planLevel(start) {
  const state = structuredClone(start);
  const plan = [];
  while (state.portal.enteredAt === null) {
    const left = state.gems.length;
    const targets = left ? state.gems : [state.portal];
    const far = floodFrom(state.level, targets);
    const reached = (next) => next.gems.length < left || next.portal.enteredAt !== null;
    function done(next) {
      if (!reached(next)) return false;
      // A gem counts only where the bunny could then stand safely for a moment.
      const later = structuredClone(next);
      play(later, 30);
      return later.hearts === next.hearts;
    }
    const cost = ({ bunny }) => far.get(cellOf(bunny)) + Math.min(...targets.map((each) => distance(each, bunny))) / 4;
    for (const burst of search(state, { moves, key, done, cost })) {
      play(state, burst.steps, burst.held, burst.pressed);
      plan.push(burst);
    }
  }
  return plan;
}
