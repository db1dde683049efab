// The bugs' way from the nest to the cake.

import { findCells } from "./kit/kit.js";

const EFFORT = { "=": 1, C: 1, N: 1, ".": 30 };
const HARDEST = 300;

/** The tiles of the easiest way. It keeps to the path, and crosses other ground only where that is broken. */
export function findRoute(rows) {
  const [[nest], [cake = nest]] = [findCells(rows, "N"), findCells(rows, "C")];
  const [open, seen] = [[{ route: [nest], effort: 0 }], new Set()];
  for (;;) {
    const { route, effort } = open.sort((a, b) => b.effort - a.effort).pop();
    const { x, y } = route.at(-1);
    if (x === cake.x && y === cake.y) return route;
    for (const next of [{ x: x + 1, y }, { x: x - 1, y }, { x, y: y + 1 }, { x, y: y - 1 }]) {
      const ground = rows[next.y]?.[next.x];
      if (!ground || seen.has(`${next.x} ${next.y}`)) continue;
      seen.add(`${next.x} ${next.y}`);
      open.push({ route: [...route, next], effort: effort + (EFFORT[ground] ?? HARDEST) });
    }
  }
}

/** The spot that is `walked` tiles along the route. */
export function along(route, walked) {
  const index = Math.min(Math.floor(walked), route.length - 1);
  const [from, to = from] = route.slice(index, index + 2);
  const part = walked - index;
  return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
}
