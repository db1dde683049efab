// What happens in the game. No Phaser, sound or DOM: those answer to `state.events`.

import { approach, axis, clamp, distance } from "./kit/kit.js";
import { buildWave, updateAliens } from "./aliens.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { cat: CAT, laser: LASER, points, view } = settings;
const EDGE = 36;

export function newGame(level = 0) {
  const state = {
    status: "playing",
    score: 0,
    hearts: settings.hearts,
    events: [],
    time: 0,
    nextId: 1,
    cat: { x: view.width / 2, y: CAT.y, vx: 0, firedAt: -99, hurtAt: -99, fedAt: -99 },
    lasers: [],
    orbs: [],
    fish: [],
  };
  enterLevel(state, level);
  return state;
}

export function update(state, controls, dt) {
  state.time += dt;
  fly(state, controls, dt);
  fire(state, controls);
  updateAliens(state, (type, spot) => emit(state, type, spot));
  for (const list of ["lasers", "orbs", "fish"]) state[list] = drift(state[list], dt);
  hitAliens(state);
  catchFish(state);
  meetDangers(state);
  if (state.status === "playing" && !state.aliens.length) finishWave(state);
}

export const isRecovering = ({ time, cat }) => time - cat.hurtAt < CAT.safeTime;

function enterLevel(state, level) {
  Object.assign(state, { level, waveAt: state.time, clearedAt: null });
  state.aliens = buildWave(state);
  emit(state, "level", state.cat);
}

function emit(state, type, { x, y, id, kind }, gain = 0) {
  state.score += gain;
  state.events.push({ type, x, y, id, kind, gain });
}

function fly({ cat }, controls, dt) {
  cat.vx = approach(cat.vx, axis(controls, "left", "right") * CAT.speed, CAT.acceleration * dt);
  cat.x = clamp(cat.x + cat.vx * dt, EDGE, view.width - EDGE);
}

function fire(state, controls) {
  const { cat, time } = state;
  if (!(LASER.automatic || controls.held.includes("fire")) || time - cat.firedAt < LASER.every) return;
  cat.firedAt = time;
  for (const side of time - cat.fedAt < settings.fish.seconds ? [-1, 0, 1] : [0]) {
    state.lasers.push({ id: state.nextId++, x: cat.x, y: cat.y - 34, vx: side * LASER.spread, vy: -LASER.speed });
  }
  emit(state, "fire", cat);
}

/** Moves things in straight lines, and returns those that are still in play. */
function drift(things, dt) {
  for (const thing of things) {
    thing.x += thing.vx * dt;
    thing.y += thing.vy * dt;
  }
  return things.filter(({ y }) => y > -20 && y < view.height + 20);
}

const touches = (alien, thing, radius) => distance(alien, thing) < settings.aliens[alien.kind].radius + radius;

function hitAliens(state) {
  for (const laser of state.lasers) {
    const alien = state.aliens.find((each) => touches(each, laser, LASER.radius));
    if (!alien) continue;
    state.lasers = state.lasers.filter((each) => each !== laser);
    alien.health -= 1;
    if (alien.health > 0) emit(state, "hit", alien);
    else pop(state, alien);
  }
}

function pop(state, alien) {
  const kind = settings.aliens[alien.kind];
  state.aliens = state.aliens.filter((each) => each !== alien);
  if (kind.drops) state.fish.push({ id: state.nextId++, x: alien.x, y: alien.y, vx: 0, vy: settings.fish.speed });
  emit(state, "pop", alien, kind.points * (alien.dive ? 2 : 1));
}

function catchFish(state) {
  const fish = state.fish.find((each) => distance(each, state.cat) < CAT.reach);
  if (!fish) return;
  state.fish = state.fish.filter((each) => each !== fish);
  state.cat.fedAt = state.time;
  emit(state, "fish", fish, points.fish);
}

function meetDangers(state) {
  const { cat } = state;
  if (isRecovering(state)) return;
  const orb = state.orbs.find((each) => distance(each, cat) < CAT.radius + settings.orb.radius);
  if (!orb && !state.aliens.some((alien) => touches(alien, cat, CAT.radius))) return;
  state.orbs = state.orbs.filter((each) => each !== orb);
  cat.hurtAt = state.time;
  if (!settings.endlessHearts) state.hearts -= 1;
  emit(state, "hurt", cat);
  if (state.hearts <= 0) state.status = "lost";
}

function finishWave(state) {
  if (state.clearedAt === null) {
    Object.assign(state, { clearedAt: state.time, orbs: [] });
    emit(state, "cleared", state.cat, points.wave);
  }
  if (state.time - state.clearedAt < settings.breather) return;
  if (state.level + 1 < levels.length) {
    state.hearts = Math.min(state.hearts + 1, settings.hearts);
    enterLevel(state, state.level + 1);
  } else {
    emit(state, "bonus", state.cat, state.hearts * points.heartLeft);
    state.status = "won";
  }
}
