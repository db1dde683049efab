// The puzzle itself: what one move does to a board. Boards are never changed, so undo is a stack.

import { findCells } from "./kit/maths.js";

export const DIRECTIONS = {
  left: { x: -1, y: 0 },
  right: { x: 1, y: 0 },
  up: { x: 0, y: -1 },
  down: { x: 0, y: 1 },
};

const same = (a, b) => a.x === b.x && a.y === b.y;
const next = (cell, way) => ({ x: cell.x + way.x, y: cell.y + way.y });

export const groundAt = (map, { x, y }) => map[y]?.[x] ?? " ";

export function newBoard(map) {
  return {
    penguin: findCells(map, "P")[0],
    crates: findCells(map, "C").map((cell) => ({ ...cell, sunk: false })),
  };
}

export function isSolved(map, board) {
  return findCells(map, "*").every((star) => crateAt(board, star) >= 0);
}

/** The board after a move, or null if the way is blocked. */
export function move(map, board, direction) {
  const way = DIRECTIONS[direction];
  const penguin = next(board.penguin, way);
  if (groundAt(map, penguin) === "#" || isWater(map, board, penguin)) return null;
  const pushed = crateAt(board, penguin);
  if (pushed < 0) return { ...board, penguin };

  const blocked = (cell) => groundAt(map, cell) === "#" || crateAt(board, cell) >= 0;
  let cell = next(penguin, way);
  if (blocked(cell)) return null;
  while (groundAt(map, cell) === "_" && !blocked(next(cell, way))) cell = next(cell, way);
  const moved = { ...cell, sunk: isWater(map, board, cell) };
  return { penguin, crates: board.crates.map((crate, i) => (i === pushed ? moved : crate)) };
}

function crateAt({ crates }, cell) {
  return crates.findIndex((crate) => !crate.sunk && same(crate, cell));
}

function isWater(map, { crates }, cell) {
  return groundAt(map, cell) === " " && !crates.some((crate) => crate.sunk && same(crate, cell));
}
