// Finds the shortest solution of a level with the game's own moves.

import { isSolved, move } from "../board.js";

const KEYS = { left: "ArrowLeft", right: "ArrowRight", up: "ArrowUp", down: "ArrowDown" };

/** The keys to press. */
export function solve({ level, rows, board: start }) {
  const stars = rows.join("").split("*").length - 1;
  const [queue, seen] = [[{ board: start, keys: [] }], new Set()];
  for (const { board, keys } of queue) {
    if (isSolved(rows, board)) return keys;
    for (const [direction, key] of Object.entries(KEYS)) {
      const next = move(rows, board, direction);
      if (!next || next.crates.filter(({ sunk }) => !sunk).length < stars) continue;
      const id = `${next.penguin.x},${next.penguin.y} ${next.crates.map(({ x, y }) => `${x},${y}`).sort()}`;
      if (!seen.has(id)) queue.push({ board: next, keys: [...keys, key] });
      seen.add(id);
    }
  }
  throw new Error(`Level ${level} has no solution.`);
}
