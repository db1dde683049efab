// Plans a level by breadth-first search, so the plan is a shortest solution.

import { DIRECTIONS, isSolved, move } from "../board.js";
import { findCells } from "../kit/maths.js";
import { levels } from "../levels.js";

const key = ({ penguin, crates }) =>
  `${penguin.x},${penguin.y} ${crates.map(({ x, y, sunk }) => `${x},${y},${+sunk}`).sort()}`;

export function planLevel({ level, board: start }) {
  const { rows } = levels[level];
  const stars = findCells(rows, "*").length;
  const queue = [{ board: start }];
  const seen = new Set([key(start)]);
  for (const node of queue) {
    for (const direction in DIRECTIONS) {
      const board = move(rows, node.board, direction);
      if (!board || board.crates.filter((crate) => !crate.sunk).length < stars) continue;
      const id = key(board);
      if (seen.has(id)) continue;
      seen.add(id);
      const next = { board, direction, parent: node };
      if (isSolved(rows, board)) return planTo(next);
      queue.push(next);
    }
  }
  throw new Error(`Level ${level + 1} has no solution`);
}

function planTo({ parent, direction }) {
  return parent ? [...planTo(parent), { steps: 1, held: [direction], pressed: [direction] }] : [];
}
