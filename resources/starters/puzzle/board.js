// The puzzle itself: what one move does to a board. Boards are never changed, so undo is a stack.

import { findCells } from "./kit/kit.js";

export const DIRECTIONS = {
  left: { x: -1, y: 0 },
  right: { x: 1, y: 0 },
  up: { x: 0, y: -1 },
  down: { x: 0, y: 1 },
};

const same = (a, b) => a.x === b.x && a.y === b.y;
const next = (cell, way) => ({ x: cell.x + way.x, y: cell.y + way.y });

export const groundAt = (rows, { x, y }) => rows[y]?.[x] ?? " ";

export function newBoard(rows) {
  return {
    penguin: findCells(rows, "P")[0],
    crates: findCells(rows, "C").map((cell) => ({ ...cell, sunk: false })),
  };
}

export function isSolved(rows, board) {
  return findCells(rows, "*").every((star) => crateAt(board, star) >= 0);
}

/** The board after a move, or null if the way is blocked. */
export function move(rows, board, direction) {
  const way = DIRECTIONS[direction];
  const penguin = next(board.penguin, way);
  if (groundAt(rows, penguin) === "#" || isWater(rows, board, penguin)) return null;
  const pushed = crateAt(board, penguin);
  if (pushed < 0) return { ...board, penguin };

  const blocked = (cell) => groundAt(rows, cell) === "#" || crateAt(board, cell) >= 0;
  let cell = next(penguin, way);
  if (blocked(cell)) return null;
  while (groundAt(rows, cell) === "_" && !blocked(next(cell, way))) cell = next(cell, way);
  const moved = { ...cell, sunk: isWater(rows, board, cell) };
  return { penguin, crates: board.crates.map((crate, i) => (i === pushed ? moved : crate)) };
}

function crateAt({ crates }, cell) {
  return crates.findIndex((crate) => !crate.sunk && same(crate, cell));
}

function isWater(rows, { crates }, cell) {
  return groundAt(rows, cell) === " " && !crates.some((crate) => crate.sunk && same(crate, cell));
}
