// How slimes, spinners and flowers behave. Each shows what it will do before it does it.

import { TAU, distance } from "./kit/kit.js";
import { settings } from "./settings.js";
import { isRock, slide } from "./world.js";

const { slime: SLIME, spinner: SPINNER, flower: FLOWER } = settings;

export function updateEnemies(state, dt) {
  for (const slime of state.slimes) updateSlime(state, slime, dt);
  for (const spinner of state.spinners) spinner.angle += spinner.turn * SPINNER.turnSpeed * dt;
  for (const flower of state.flowers) updateFlower(state, flower, dt);
  for (const seed of state.seeds) {
    seed.x += seed.vx * dt;
    seed.y += seed.vy * dt;
  }
  state.seeds = state.seeds.filter(({ x, y }) => !isRock(state.level, x, y));
}

export function touchesEnemy(state, body, radius) {
  const touches = (things, size) => things.some((thing) => distance(thing, body) < radius + size);
  return (
    touches(state.slimes, SLIME.radius) ||
    touches(state.seeds, FLOWER.seedRadius) ||
    touches(state.spinners.flatMap(flamesOf), SPINNER.radius)
  );
}

export function flamesOf({ x, y, angle }) {
  const flames = [];
  for (let i = 1; i <= SPINNER.flames; i++) {
    const reach = i * SPINNER.spacing;
    flames.push({ x: x + Math.cos(angle) * reach, y: y + Math.sin(angle) * reach });
  }
  return flames;
}

/** A slime takes aim when it starts to wind up, so stepping aside always works. */
function updateSlime({ level, bunny }, slime, dt) {
  slime.timer -= dt;
  if (slime.mode === "hop") {
    slide(level, slime, SLIME.radius, slime.aim.x * SLIME.speed * dt, slime.aim.y * SLIME.speed * dt);
  }
  if (slime.timer > 0) return;

  if (slime.mode !== "rest") {
    slime.mode = slime.mode === "windUp" ? "hop" : "rest";
    slime.timer = SLIME[slime.mode];
  } else if (distance(slime, bunny) < SLIME.sight) {
    const angle = Math.atan2(bunny.y - slime.y, bunny.x - slime.x);
    slime.aim = { x: Math.cos(angle), y: Math.sin(angle) };
    slime.mode = "windUp";
    slime.timer = SLIME.windUp;
  }
}

function updateFlower({ seeds }, flower, dt) {
  flower.timer -= dt;
  if (flower.timer > 0) return;
  flower.timer = FLOWER.every;
  flower.volleys += 1;
  for (let i = 0; i < FLOWER.seeds; i++) {
    const angle = ((i + flower.volleys / 2) / FLOWER.seeds) * TAU;
    const [vx, vy] = [Math.cos(angle) * FLOWER.seedSpeed, Math.sin(angle) * FLOWER.seedSpeed];
    seeds.push({ x: flower.x, y: flower.y, vx, vy });
  }
}
