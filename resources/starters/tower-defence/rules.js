// What happens in the game, measured in tiles. No drawing, sound or DOM: those answer to `state.events`.

import { distance } from "./kit/kit.js";
import { levels } from "./levels.js";
import { along, findRoute } from "./route.js";
import { settings } from "./settings.js";

const { growth, points, waves } = settings;

export function newGame(level = 0, before = null) {
  return {
    status: "playing",
    level,
    score: before?.score ?? 0,
    hearts: settings.hearts,
    seeds: levels[level].seeds + settings.extraSeeds,
    route: findRoute(levels[level].rows),
    time: 0,
    wave: 0,
    rest: null, // seconds until the next wave comes by itself
    isFast: before?.isFast ?? false,
    waiting: [], // the bugs of this wave that are still in the nest
    hatchAt: 0,
    bittenAt: -9,
    bugs: [],
    plants: [],
    shots: [],
    events: [],
  };
}

export function update(state, { pressed }, dt) {
  if (pressed.includes("fast")) state.isFast = !state.isFast;
  if (pressed.includes("wave") && isCalm(state)) startWave(state);
  if (state.isFast) dt *= settings.fastForward;
  state.time += dt;
  runWaves(state, dt);
  moveBugs(state, dt);
  for (const each of state.plants) attack(state, each);
  moveShots(state, dt);
}

export const isCalm = ({ bugs, waiting }) => !bugs.length && !waiting.length;

export const plantAt = ({ plants }, cell) => plants.find((each) => !distance(each, cell));

export const rangeOf = ({ kind, size }) => settings.plants[kind].range + (size - 1) * growth.range;

/** A plant goes on free lawn, or on one of its own kind, which then grows. */
export function canPlant(state, kind, cell) {
  if (state.seeds < settings.plants[kind].cost) return false;
  const there = plantAt(state, cell);
  if (there) return there.kind === kind && there.size < growth.most;
  return levels[state.level].rows[cell.y]?.[cell.x] === "." && state.route.every((step) => distance(step, cell));
}

export function plant(state, kind, cell) {
  if (!canPlant(state, kind, cell)) return emit(state, "refuse", cell);
  state.seeds -= settings.plants[kind].cost;
  const there = plantAt(state, cell);
  if (there) Object.assign(there, { size: there.size + 1, plantedAt: state.time });
  else state.plants.push({ ...cell, kind, size: 1, plantedAt: state.time, firedAt: -9 });
  emit(state, there ? "grow" : "plant", cell, { kind });
}

function emit(state, type, { x, y }, more = {}) {
  state.events.push({ type, x, y, ...more });
}

function startWave(state) {
  const kinds = Object.keys(settings.bugs);
  state.waiting = [...levels[state.level].waves[state.wave]].map((letter) => kinds.find((kind) => kind[0] === letter) ?? kinds[0]);
  state.wave += 1;
  state.rest = null;
  emit(state, "wave", state.route[0]);
}

function runWaves(state, dt) {
  if (state.waiting.length && state.time >= state.hatchAt) {
    const kind = state.waiting.shift();
    const health = settings.bugs[kind].health * (1 + (state.wave - 1 + state.level) * waves.tougher);
    state.bugs.push({ ...state.route[0], kind, health, fullHealth: health, walked: 0, chilledUntil: 0, hitAt: -9 });
    state.hatchAt = state.time + waves.gap / waves.pace;
  }
  if (!state.wave || !isCalm(state)) return;
  if (state.wave >= levels[state.level].waves.length) {
    state.score += points.level + state.hearts * points.heartLeft;
    state.status = "next";
    emit(state, "cleared", state.route.at(-1));
  } else if (state.rest === null) {
    state.rest = waves.breather;
    state.seeds += waves.bonus;
  } else if ((state.rest -= dt) <= 0) {
    startWave(state);
  }
}

function moveBugs(state, dt) {
  for (const bug of state.bugs) {
    const pace = waves.pace * (state.time < bug.chilledUntil ? settings.chilledPace : 1);
    bug.walked += settings.bugs[bug.kind].speed * pace * dt;
    Object.assign(bug, along(state.route, bug.walked));
    if (bug.walked < state.route.length - 1.3) continue;
    bug.health = 0;
    state.bittenAt = state.time;
    if (!settings.endlessHearts) state.hearts -= 1;
    if (state.hearts <= 0) state.status = "lost";
    emit(state, "hurt", bug);
  }
  state.bugs = state.bugs.filter((bug) => bug.health > 0);
}

function attack(state, plant) {
  const { every, damage, chill } = settings.plants[plant.kind];
  if (state.time - plant.firedAt < every) return;
  const near = state.bugs.filter((bug) => bug.health > 0 && distance(bug, plant) <= rangeOf(plant));
  if (!near.length) return;
  plant.firedAt = state.time;
  const power = damage * (1 + (plant.size - 1) * growth.damage);
  if (chill) {
    for (const bug of near) {
      bug.chilledUntil = state.time + chill;
      hit(state, bug, power);
    }
    return emit(state, "chill", plant, { range: rangeOf(plant) });
  }
  const [target] = near.sort((a, b) => b.walked - a.walked);
  state.shots.push({ x: plant.x, y: plant.y, kind: plant.kind, power, target });
  emit(state, "shoot", plant);
}

function moveShots(state, dt) {
  state.shots = state.shots.filter((shot) => {
    const { target, power, kind } = shot;
    const [left, stride] = [distance(shot, target), settings.shotSpeed * dt];
    if (left > stride) {
      shot.x += ((target.x - shot.x) * stride) / left;
      shot.y += ((target.y - shot.y) * stride) / left;
      return true;
    }
    const { splash } = settings.plants[kind];
    for (const bug of splash ? state.bugs.filter((each) => distance(each, target) <= splash) : [target]) hit(state, bug, power);
    if (splash) emit(state, "boom", target, { range: splash });
    return false;
  });
}

function hit(state, bug, power) {
  if (bug.health <= 0) return;
  bug.health -= power;
  bug.hitAt = state.time;
  if (bug.health > 0) return;
  const { seeds } = settings.bugs[bug.kind];
  state.seeds += seeds;
  state.score += points.bug;
  emit(state, "pop", bug, { kind: bug.kind, seeds });
}
