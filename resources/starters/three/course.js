// Lays the maps end to end as one river. x is across it, y is up, and the duck swims towards -z.

import { findCells } from "./kit/kit.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { river, star, crocodile } = settings;

const LEGEND = {
  "*": { kind: "star", y: star.low },
  "^": { kind: "star", y: star.high },
  "!": { kind: "star", y: star.sky },
  "#": { kind: "rock", y: 0 },
  "=": { kind: "log", y: 0 },
  C: { kind: "crocodile", y: 0 },
  o: { kind: "lily", y: 0 },
};

/** Everything on the river. It never changes: the state lists the ids of what was taken. */
export const things = [];

/** The z at which each level ends. */
export const gates = [];

for (const { map } of levels) {
  const start = (gates.at(-1) ?? 0) - river.runUp;
  for (const [symbol, thing] of Object.entries(LEGEND)) {
    for (const { x: along, y: lane } of findCells(map, symbol)) {
      const x = (lane - (map.length - 1) / 2) * river.lane;
      things.push({ ...thing, id: things.length, x, z: start - along * river.row });
    }
  }
  gates.push(start - (map[0].length + 1) * river.row);
}

/** How far across the river a thing is at `time`. */
export function across(thing, time) {
  if (thing.kind !== "crocodile") return thing.x;
  return Math.sin(time * crocodile.pace + thing.id * 2) * crocodile.range;
}
