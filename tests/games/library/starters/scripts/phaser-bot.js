// Plans a wave: fires all the time, and flies under the lowest alien nearby.

import { search } from "./search.js";

const moves = [["fire"], ["left", "fire"], ["right", "fire"]];
const key = ({ cat, time }) => [cat.x / 25, time * 9].map(Math.round).join();

// Time lowers the cost, so the search goes back only to dodge.
function cost({ aliens, cat, time }) {
  return Math.min(999, ...aliens.map((alien) => Math.abs(alien.x - cat.x) + cat.y - alien.y)) - time * 9000;
}

export function planLevel(start) {
  return search(start, { moves, key, cost, done: ({ aliens }) => !aliens.length });
}
