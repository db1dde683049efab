// Builds the things in a level from its map, and keeps them out of its rock.

import { findCells } from "./kit/kit.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { tile } = settings;
const CORNER_SLIP = 14; // a body this close to clearing a corner is eased around it

export function buildWorld({ rows }) {
  const spots = (symbol) =>
    findCells(rows, symbol).map(({ x, y }) => ({ x: (x + 0.5) * tile, y: (y + 0.5) * tile }));
  const gems = spots("*");

  return {
    width: rows[0].length * tile,
    height: rows.length * tile,
    time: 0,
    bunny: { ...spots("B")[0], vx: 0, vy: 0, aim: { x: 1, y: 0 }, dashedAt: -9, askedAt: -9, hurtAt: -9 },
    portal: { ...spots("O")[0], enteredAt: null },
    gems,
    gemCount: gems.length,
    combo: { count: 0, at: -9 },
    slimes: spots("s").map((spot) => ({ ...spot, mode: "rest", timer: 1.5, aim: { x: 0, y: 1 } })),
    spinners: spots("x").map((spot, i) => ({ ...spot, angle: 0, turn: i % 2 ? -1 : 1 })),
    flowers: spots("f").map((spot, i) => ({ ...spot, timer: settings.flower.every + i * 0.6, volleys: 0 })),
    seeds: [],
  };
}

export function isRock(level, x, y) {
  return (levels[level].rows[Math.floor(y / tile)]?.[Math.floor(x / tile)] ?? "#") === "#";
}

/** Moves a body, sliding along walls and around corners. */
export function slide(level, body, radius, dx, dy) {
  const fits = (x, y) =>
    !isRock(level, x - radius, y - radius) &&
    !isRock(level, x + radius, y - radius) &&
    !isRock(level, x - radius, y + radius) &&
    !isRock(level, x + radius, y + radius);

  if (fits(body.x + dx, body.y)) {
    body.x += dx;
  } else if (!dy) {
    const side = [-1, 1].find((way) => fits(body.x + dx, body.y + way * CORNER_SLIP));
    if (side && fits(body.x, body.y + side * Math.abs(dx))) body.y += side * Math.abs(dx);
  }
  if (fits(body.x, body.y + dy)) {
    body.y += dy;
  } else if (!dx) {
    const side = [-1, 1].find((way) => fits(body.x + way * CORNER_SLIP, body.y + dy));
    if (side && fits(body.x + side * Math.abs(dy), body.y)) body.x += side * Math.abs(dy);
  }
}
