// Builds the things in a level from its map. Standing things have x at their middle, y at their feet.

import { findCells } from "./kit/kit.js";
import { settings } from "./settings.js";

const { tile } = settings;

export function buildWorld({ rows }) {
  const standing = (symbol) =>
    findCells(rows, symbol).map(({ x, y }) => ({ x: (x + 0.5) * tile, y: (y + 1) * tile }));
  const islands = findIslands(rows);
  const [start] = standing("F");

  return {
    width: rows[0].length * tile,
    height: rows.length * tile,
    time: 0,
    islands,
    checkpoint: start,
    fox: newFox(start),
    lantern: { ...standing("L")[0], litAt: null },
    fireflies: standing("*").map(({ x, y }) => ({ x, y: y - tile / 2, caught: false })),
    mushrooms: standing("M").map((spot) => ({ ...spot, bouncedAt: -1 })),
    thorns: standing("^"),
    beetles: standing("B").map((spot) => {
      const home = islands.find(({ x, y, width }) => y === spot.y && x < spot.x && spot.x < x + width);
      const left = home ? home.x + tile * 1.5 : spot.x;
      const right = home ? home.x + home.width - tile / 2 : spot.x;
      return { ...spot, left, right, facing: -1 };
    }),
  };
}

export function newFox({ x, y }) {
  return {
    x,
    y,
    vx: 0,
    vy: 0,
    facing: 1,
    island: null, // the index of the island underfoot
    jumping: false,
    airJumps: 0,
    coyote: 0,
    buffer: 0,
    safe: 0,
    landedAt: -1,
  };
}

function findIslands(rows) {
  return rows.flatMap((row, y) =>
    [...row.matchAll(/=+|~+/g)].map((run) => ({
      x: run.index * tile,
      y: y * tile,
      homeX: run.index * tile,
      width: run[0].length * tile,
      drifts: run[0].startsWith("~"),
    })),
  );
}
