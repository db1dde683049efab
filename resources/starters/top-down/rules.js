// What happens in the game. No drawing, sound or DOM: those answer to `state.events`.

import { approach, axis, distance, ease } from "./kit/kit.js";
import { touchesEnemy, updateEnemies } from "./enemies.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";
import { buildWorld, slide } from "./world.js";

const { bunny: BUNNY, dash: DASH, points } = settings;

export function newGame(level = 0) {
  const state = { status: "playing", score: 0, hearts: settings.hearts, events: [] };
  enterLevel(state, level);
  return state;
}

export function update(state, controls, dt) {
  state.time += dt;
  if (state.portal.enteredAt !== null) return travel(state, dt);

  moveBunny(state, controls, dt);
  updateEnemies(state, dt);
  collectGems(state);
  meetEnemies(state);
  if (state.status === "playing") reachPortal(state);
}

export const isDashing = ({ time, bunny }) => time - bunny.dashedAt < DASH.seconds;

export const isRecovering = ({ time, bunny }) => time - bunny.hurtAt < BUNNY.safeTime;

function enterLevel(state, level) {
  Object.assign(state, buildWorld(levels[level]), { level });
  emit(state, "level", state.bunny);
}

function emit(state, type, { x, y }, gain = 0) {
  state.score += gain;
  state.events.push({ type, x, y, gain });
}

function moveBunny(state, controls, dt) {
  const { bunny, time } = state;
  const x = axis(controls, "left", "right");
  const y = axis(controls, "up", "down");
  const length = Math.hypot(x, y);
  if (length && !isDashing(state)) bunny.aim = { x: x / length, y: y / length };

  if (controls.pressed.includes("dash")) bunny.askedAt = time;
  if (time - bunny.askedAt < DASH.buffer && time - bunny.dashedAt > DASH.rest) {
    bunny.dashedAt = time;
    emit(state, "dash", bunny);
  }

  const dashing = isDashing(state);
  const speed = length ? BUNNY.speed : 0;
  bunny.vx = approach(bunny.vx, bunny.aim.x * speed, BUNNY.acceleration * dt);
  bunny.vy = approach(bunny.vy, bunny.aim.y * speed, BUNNY.acceleration * dt);
  const vx = dashing ? bunny.aim.x * DASH.speed : bunny.vx;
  const vy = dashing ? bunny.aim.y * DASH.speed : bunny.vy;
  slide(state.level, bunny, BUNNY.radius, vx * dt, vy * dt);
}

function collectGems(state) {
  const { combo, time } = state;
  const gem = state.gems.find((each) => distance(each, state.bunny) < BUNNY.reach);
  if (!gem) return;
  state.gems = state.gems.filter((each) => each !== gem);
  combo.count = time - combo.at < settings.combo.seconds ? Math.min(combo.count + 1, settings.combo.most) : 1;
  combo.at = time;
  emit(state, "gem", gem, points.gem * combo.count);
  if (!state.gems.length) emit(state, "open", state.portal);
}

function meetEnemies(state) {
  const { bunny, time } = state;
  if (time - bunny.dashedAt < DASH.seconds + DASH.grace) {
    const slime = state.slimes.find((each) => distance(each, bunny) < DASH.reach);
    if (!slime) return;
    state.slimes = state.slimes.filter((each) => each !== slime);
    emit(state, "pop", slime, points.slime);
  } else if (!isRecovering(state) && touchesEnemy(state, bunny, BUNNY.radius)) {
    bunny.hurtAt = time;
    if (!settings.endlessHearts) state.hearts -= 1;
    emit(state, "hurt", bunny);
    if (state.hearts <= 0) state.status = "lost";
  }
}

function reachPortal(state) {
  const { portal } = state;
  if (state.gems.length || distance(portal, state.bunny) > settings.portal.reach) return;
  portal.enteredAt = state.time;
  emit(state, "portal", portal, points.portal);
}

function travel(state, dt) {
  const { bunny, portal } = state;
  bunny.x = ease(bunny.x, portal.x, 8, dt);
  bunny.y = ease(bunny.y, portal.y, 8, dt);
  if (state.time - portal.enteredAt < settings.portal.celebration) return;
  if (state.level + 1 < levels.length) {
    state.hearts = Math.min(state.hearts + 1, settings.hearts);
    enterLevel(state, state.level + 1);
  } else {
    emit(state, "bonus", portal, state.hearts * points.heartLeft);
    state.status = "won";
  }
}
