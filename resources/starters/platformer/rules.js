// What happens in the game. No drawing, sound or DOM: those answer to `state.events`.

import { TAU, approach, axis, clamp, distance } from "./kit/kit.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";
import { buildWorld, newFox } from "./world.js";

const { fox: FOX, beetle: BEETLE, mushroom: MUSHROOM, points, tile } = settings;

export function newGame(level = 0) {
  const state = { status: "playing", score: 0, hearts: settings.hearts, events: [] };
  enterLevel(state, level);
  return state;
}

export function update(state, controls, dt) {
  state.time += dt;
  moveIslands(state);
  moveBeetles(state, dt);
  if (state.lantern.litAt !== null) return celebrate(state, dt);

  run(state.fox, controls, dt);
  jump(state, controls, dt);
  moveFox(state, dt);
  catchFireflies(state);
  bounceOnMushrooms(state);
  meetDangers(state, dt);
  if (state.status === "playing") reachLantern(state);
}

function enterLevel(state, level) {
  Object.assign(state, buildWorld(levels[level]), { level });
  emit(state, "level", state.fox);
}

function emit(state, type, { x, y }, gain = 0) {
  state.score += gain;
  state.events.push({ type, x, y, gain });
}

function moveIslands({ islands, fox, time }) {
  const offset = Math.sin((time * TAU) / settings.drift.seconds) * settings.drift.distance;
  islands.forEach((island, index) => {
    if (!island.drifts) return;
    if (fox.island === index) fox.x += island.homeX + offset - island.x;
    island.x = island.homeX + offset;
  });
}

function moveBeetles({ beetles }, dt) {
  for (const beetle of beetles) {
    if (beetle.x <= beetle.left) beetle.facing = 1;
    else if (beetle.x >= beetle.right) beetle.facing = -1;
    beetle.x += beetle.facing * BEETLE.speed * dt;
  }
}

function run(fox, controls, dt) {
  const direction = axis(controls, "left", "right");
  fox.vx = approach(fox.vx, direction * FOX.speed, FOX.acceleration * dt);
  if (direction) fox.facing = direction;
}

function jump(state, controls, dt) {
  const { fox } = state;
  const pressed = controls.pressed.includes("jump");
  fox.coyote = fox.island === null ? fox.coyote - dt : FOX.coyoteTime;
  fox.buffer = pressed ? FOX.jumpBuffer : fox.buffer - dt;

  const fromGround = fox.buffer > 0 && fox.coyote > 0;
  if (fromGround || (pressed && fox.airJumps > 0)) {
    if (!fromGround) fox.airJumps -= 1;
    launch(fox, FOX.jumpSpeed);
    fox.jumping = true;
    emit(state, "jump", fox);
  }
  if (fox.jumping && !controls.held.includes("jump")) fox.vy = Math.max(fox.vy, -FOX.hopSpeed);
}

function launch(fox, speed) {
  Object.assign(fox, { vy: -speed, island: null, jumping: false, coyote: 0, buffer: 0 });
}

/** Islands are solid only from above, so the fox can jump up through them. */
function moveFox(state, dt) {
  const { fox, islands } = state;
  const before = fox.y;
  fox.vy = Math.min(fox.vy + settings.gravity * dt, FOX.fastestFall);
  fox.x = clamp(fox.x + fox.vx * dt, FOX.halfWidth, state.width - FOX.halfWidth);
  fox.y += fox.vy * dt;

  const index = islands.findIndex(
    ({ x, y, width }) =>
      before <= y && fox.y >= y && fox.x > x - FOX.halfWidth && fox.x < x + width + FOX.halfWidth,
  );
  if (index < 0) {
    fox.island = null;
    return;
  }
  const island = islands[index];
  const hardLanding = fox.vy > FOX.hopSpeed / 2;
  Object.assign(fox, { y: island.y, vy: 0, island: index, airJumps: FOX.airJumps });
  if (!island.drifts) state.checkpoint = { x: island.x + tile / 2, y: island.y };
  if (hardLanding) {
    fox.landedAt = state.time;
    emit(state, "land", fox);
  }
}

function catchFireflies(state) {
  const middle = { x: state.fox.x, y: state.fox.y - FOX.height / 2 };
  for (const firefly of state.fireflies) {
    if (firefly.caught || distance(firefly, middle) > FOX.catchRadius) continue;
    firefly.caught = true;
    emit(state, "firefly", firefly, points.firefly);
  }
}

function touches(fox, thing, halfWidth, height) {
  const beside = Math.abs(fox.x - thing.x) < halfWidth + FOX.halfWidth;
  return beside && fox.y > thing.y - height && fox.y - FOX.height < thing.y;
}

function bounceOnMushrooms(state) {
  const { fox } = state;
  for (const mushroom of state.mushrooms) {
    if (fox.vy < 0 || !touches(fox, mushroom, MUSHROOM.radius, MUSHROOM.height)) continue;
    launch(fox, MUSHROOM.bounceSpeed);
    mushroom.bouncedAt = state.time;
    emit(state, "bounce", mushroom);
  }
}

function meetDangers(state, dt) {
  const { fox } = state;
  fox.safe = Math.max(0, fox.safe - dt);
  if (fox.y > state.height + tile * 2) {
    hurt(state);
    if (state.hearts > 0) state.fox = { ...newFox(state.checkpoint), safe: FOX.safeTime };
    return;
  }

  const beetle = state.beetles.find((each) => touches(fox, each, BEETLE.radius, BEETLE.radius * 1.7));
  if (beetle && fox.vy > 0) {
    state.beetles = state.beetles.filter((each) => each !== beetle);
    launch(fox, BEETLE.bounceSpeed);
    fox.y = Math.min(fox.y, beetle.y);
    emit(state, "stomp", beetle, points.beetle);
  } else if (!fox.safe && (beetle || state.thorns.some((each) => touches(fox, each, tile / 6, tile / 3)))) {
    launch(fox, FOX.hopSpeed);
    hurt(state);
  }
}

function hurt(state) {
  if (!settings.endlessHearts) state.hearts -= 1;
  state.fox.safe = FOX.safeTime;
  emit(state, "hurt", state.fox);
  if (state.hearts <= 0) state.status = "lost";
}

function reachLantern(state) {
  const { fox, lantern } = state;
  if (!touches(fox, lantern, settings.lantern.reach, tile * 3)) return;
  lantern.litAt = state.time;
  const bonus = state.fireflies.every((firefly) => firefly.caught) ? points.everyFirefly : 0;
  emit(state, "lantern", lantern, points.lantern + bonus);
}

function celebrate(state, dt) {
  state.fox.vx = 0;
  moveFox(state, dt);
  if (state.time - state.lantern.litAt < settings.lantern.celebration) return;
  if (state.level + 1 < levels.length) {
    enterLevel(state, state.level + 1);
  } else {
    emit(state, "bonus", state.fox, state.hearts * points.heartLeft);
    state.status = "won";
  }
}
