// How the aliens line up, sway and attack.

import { findCells, scatter } from "./kit/kit.js";
import { LEGEND, levels } from "./levels.js";
import { settings } from "./settings.js";

const { fleet, view } = settings;

export function buildWave(state) {
  const { map } = levels[state.level];
  const cells = Object.entries(LEGEND).flatMap(([symbol, kind]) =>
    findCells(map, symbol).map((cell) => ({ kind, ...cell })),
  );
  return cells.map(({ kind, x, y }) => {
    const id = state.nextId++;
    const { health, every = 0 } = settings.aliens[kind];
    const home = { x: view.width / 2 + (x - (map[0].length - 1) / 2) * fleet.column, y: fleet.top + y * fleet.row };
    const attackAt = state.time + fleet.arrival + 1 + scatter(id) * every;
    return { id, kind, health, home, x: home.x, y: -view.height, attackAt, dive: null };
  });
}

/** Whether it is about to attack, so that the player can be warned. */
export const isWindingUp = (alien, time) =>
  Boolean(settings.aliens[alien.kind].every) && alien.attackAt - time < fleet.warning;

/** `emit(type, spot)` reports an event. */
export function updateAliens(state, emit) {
  const age = state.time - state.waveAt;
  const away = Math.max(0, 1 - age / fleet.arrival) ** 3 * view.height;
  for (const alien of state.aliens) {
    const kind = settings.aliens[alien.kind];
    alien.x = alien.home.x + Math.sin(age * fleet.pace) * fleet.sway;
    alien.y = alien.home.y + Math.sin(age * 2 + alien.home.x / 70) * 6 - away;
    if (kind.every && state.time >= alien.attackAt) {
      alien.attackAt = state.time + kind.every;
      if (kind.dive) alien.dive = { at: state.time, x: state.cat.x };
      else spit(state, alien, kind.orbs);
      emit(kind.dive ? "dive" : "spit", alien);
    }
    if (alien.dive) swoop(alien, (state.time - alien.dive.at) / kind.dive);
  }
}

function spit(state, { x, y }, count) {
  const aim = Math.atan2(state.cat.y - y, state.cat.x - x);
  const speed = levels[state.level].orbSpeed;
  for (let i = 0; i < count; i++) {
    const angle = aim + (i - (count - 1) / 2) * settings.orb.fan;
    state.orbs.push({ id: state.nextId++, x, y, vx: Math.cos(angle) * speed, vy: Math.sin(angle) * speed });
  }
}

/** A loop down to where the cat was, and back into line. */
function swoop(alien, progress) {
  if (progress >= 1) {
    alien.dive = null;
    return;
  }
  const depth = Math.sin(progress * Math.PI) ** 2;
  alien.x += (alien.dive.x - alien.x) * depth + Math.sin(progress * Math.PI * 2) * 90;
  alien.y += (settings.cat.y - alien.y) * depth;
}
