// What happens in the game. No three.js, sound or DOM: those answer to `state.events`.

import { approach, axis, clamp } from "./kit/kit.js";
import { across, gates, things } from "./course.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { duck: DUCK, jump: JUMP, points } = settings;
const EDGE = settings.river.halfWidth - 0.8;
const NEAR = 2; // Nothing further up or down the river can touch the duck.

export function newGame(level = 0) {
  const state = {
    status: "playing",
    score: 0,
    hearts: settings.hearts,
    events: [],
    level,
    time: 0,
    duck: { x: 0, y: 0, z: gates[level - 1] ?? 0, vx: 0, vy: 0, speed: 0, askedAt: -99, hurtAt: -99 },
    combo: { count: 0, at: -99 },
    taken: [],
  };
  emit(state, "level", state.duck);
  return state;
}

export function update(state, controls, dt) {
  state.time += dt;
  swim(state, controls, dt);
  jump(state, controls, dt);
  for (const thing of things) {
    if (Math.abs(thing.z - state.duck.z) < NEAR) (meetings[thing.kind] ?? meetDanger)(state, thing);
  }
  if (state.status === "playing" && state.duck.z < gates[state.level]) passGate(state);
}

export const isRecovering = ({ time, duck }) => time - duck.hurtAt < DUCK.safeTime;

function emit(state, type, { x, y, z }, gain = 0) {
  state.score += gain;
  state.events.push({ type, x, y, z, gain });
}

function swim({ duck, level }, controls, dt) {
  duck.vx = approach(duck.vx, axis(controls, "left", "right") * DUCK.steer, DUCK.grip * dt);
  duck.speed = approach(duck.speed, levels[level].speed * settings.river.pace, DUCK.pickUp * dt);
  duck.x = clamp(duck.x + duck.vx * dt, -EDGE, EDGE);
  duck.z -= duck.speed * dt;
}

function jump(state, controls, dt) {
  const { duck, time } = state;
  if (controls.pressed.includes("jump")) duck.askedAt = time;
  if (duck.y === 0 && time - duck.askedAt < JUMP.buffer) {
    duck.vy = JUMP.speed;
    emit(state, "jump", duck);
  }
  if (duck.y === 0 && duck.vy === 0) return;
  duck.vy -= JUMP.gravity * dt;
  duck.y += duck.vy * dt;
  if (duck.y > 0) return;
  duck.y = duck.vy = 0;
  emit(state, "splash", duck);
}

const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

const meetings = {
  star(state, star) {
    const { combo, time } = state;
    if (gap(star, state.duck) > DUCK.reach || state.taken.includes(star.id)) return;
    state.taken.push(star.id);
    combo.count = time - combo.at < settings.combo.seconds ? Math.min(combo.count + 1, settings.combo.most) : 1;
    combo.at = time;
    emit(state, "star", star, points.star * combo.count);
  },
  lily(state, lily) {
    const { duck } = state;
    if (gap(lily, duck) > settings.lily.reach || duck.vy > JUMP.speed) return;
    duck.vy = settings.lily.launch;
    emit(state, "bounce", lily);
  },
};

function meetDanger(state, thing) {
  const { duck, time } = state;
  const size = settings.dangers[thing.kind];
  const isLevel = Math.abs(thing.z - duck.z) < size.z && duck.y < size.y;
  if (!isLevel || Math.abs(across(thing, time) - duck.x) > size.x || isRecovering(state)) return;
  duck.hurtAt = time;
  duck.speed *= DUCK.stumble;
  if (!settings.endlessHearts) state.hearts -= 1;
  emit(state, "hurt", duck);
  if (state.hearts <= 0) state.status = "lost";
}

function passGate(state) {
  emit(state, "gate", state.duck, points.gate);
  if (state.level + 1 < levels.length) {
    state.level += 1;
    state.hearts = Math.min(state.hearts + 1, settings.hearts);
    emit(state, "level", state.duck);
  } else {
    emit(state, "bonus", state.duck, state.hearts * points.heartLeft);
    state.status = "won";
  }
}
