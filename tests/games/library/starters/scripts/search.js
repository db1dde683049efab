// A best-first search over real game states, one short burst of held keys at a time.

import { play } from "./play.js";

const BURST = 14;
const MOST_STATES = 8000;

/** The bursts that take `start` to a `done` state without losing a heart. Throws if it finds none. */
export function search(start, { moves, done, cost, key }) {
  const open = [{ state: start, path: [], rank: 0 }];
  const seen = new Set();
  while (open.length && seen.size < MOST_STATES) {
    const node = open.pop();
    if (done(node.state)) return node.path;
    const before = node.path.at(-1)?.held ?? [];
    for (const held of moves) {
      const burst = { steps: BURST, held, pressed: held.filter((action) => !before.includes(action)) };
      const state = copy(node.state);
      play(state, burst.steps, burst.held, burst.pressed);
      const id = key(state, held);
      if (state.hearts < start.hearts || seen.has(id)) continue;
      seen.add(id);
      const rank = cost(state) + node.path.length * 8;
      const place = open.findLastIndex((other) => other.rank >= rank) + 1;
      open.splice(place, 0, { state, path: [...node.path, burst], rank });
    }
  }
  throw new Error(`No way on in level ${start.level + 1} after ${seen.size} states`);
}

// Several times faster than structuredClone for small plain objects.
function copy(value) {
  if (Array.isArray(value)) return value.map(copy);
  if (value === null || typeof value !== "object") return value;
  const result = { ...value };
  for (const name in result) if (typeof result[name] === "object") result[name] = copy(result[name]);
  return result;
}
