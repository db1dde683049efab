// Plans a stretch of river: any way down it that costs no heart.

import { search } from "./search.js";

const moves = [[], ["left"], ["right"], ["jump"]];
const key = ({ duck }) => [duck.x, duck.y * 2, duck.z, duck.vy / 5].map(Math.round).join();

export function planLevel(start) {
  const done = ({ level, status }) => level > start.level || status === "won";
  return search(start, { moves, key, done, cost: ({ duck }) => duck.z * 100 + Math.abs(duck.x) });
}
