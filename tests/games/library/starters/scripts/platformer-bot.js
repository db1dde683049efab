// Plans a level: every firefly from left to right, then the lantern.

import { distance } from "../kit/maths.js";
import { play } from "./play.js";
import { search } from "./search.js";

const moves = [["right"], ["right", "jump"], [], ["jump"], ["left"], ["left", "jump"]];

function key({ fox, fireflies, time }, held) {
  const caught = fireflies.filter((firefly) => firefly.caught).length;
  const place = [fox.x / 16, fox.y / 16, fox.vy / 200, time / 1.5].map(Math.round);
  return [...place, caught, held.includes("jump")].join();
}

export function planLevel(start) {
  const state = structuredClone(start);
  const plan = [];
  function go(target, reached) {
    // Ending on the ground rules out a catch that can only be followed by a fall.
    const done = (next) => reached(next) && next.fox.island !== null;
    const cost = (next) => (reached(next) ? next.fox.y - 1000 : distance(next.fox, target));
    for (const burst of search(state, { moves, key, done, cost })) {
      play(state, burst.steps, burst.held, burst.pressed);
      plan.push(burst);
    }
  }
  const order = [...state.fireflies.entries()].sort(([, a], [, b]) => a.x - b.x);
  for (const [i, firefly] of order) go(firefly, (next) => next.fireflies[i].caught);
  go(state.lantern, (next) => next.lantern.litAt !== null);
  return plan;
}
