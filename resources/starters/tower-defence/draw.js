// One frame of the board, from back to front.

import { at, bar, box, oval, shape, wrap } from "./kit/kit.js";
import { drawBug } from "./bugs.js";
import { fitBoard, toWorld } from "./layout.js";
import { levels } from "./levels.js";
import { drawCake, drawPlant, drawShot } from "./plants.js";
import { along } from "./route.js";
import { canPlant, isCalm, plantAt, rangeOf } from "./rules.js";
import { drawClearing, drawGarden } from "./scenery.js";
import { settings } from "./settings.js";

const { tile } = settings;
const STAR = "M0 -5 l1.6 3.3 3.6 0.5 -2.6 2.5 0.6 3.6 L0 3.2 l-3.2 1.7 0.6 -3.6 -2.6 -2.5 3.6 -0.5 Z";

export function draw(stage, state, time) {
  const { ctx } = stage;
  fitBoard(levels[state.level].rows);
  drawGarden(stage, state);
  if (isCalm(state)) drawFootsteps(ctx, state.route, time);
  if (state.held?.cell) drawTarget(ctx, state, state.held);

  const actors = [];
  const add = (things, paint) => actors.push(...things.map((thing) => ({ ...toWorld(thing), paint: () => paint(thing) })));
  add(state.plants, (plant) => drawPlanted(ctx, plant, state.time, time));
  add(state.bugs, (bug) => drawMarching(ctx, bug, state));
  add([state.route.at(-1)], () => {
    const isBitten = state.time - state.bittenAt < 0.8;
    ctx.translate(isBitten ? Math.sin(time * 50) * 2 : 0, 17);
    ctx.scale(1.1, 1.1);
    drawCake(ctx, time, isBitten);
  });
  for (const { x, y, paint } of actors.sort((a, b) => a.y - b.y)) at(ctx, x, y, paint);
  for (const shot of state.shots) {
    const { x, y } = toWorld(shot);
    at(ctx, x, y - 8, () => drawShot(ctx, shot.kind));
  }
}

export function drawCover(stage, _, time) {
  const { ctx, width, height } = stage;
  const trail = (x) => ({ x, y: height * (stage.upright ? 0.78 : 0.88) + Math.sin(x / 70) * 9 });
  drawClearing(stage, trail);
  for (const [part, kind] of [[0.12, "bluebell"], [0.25, "sunflower"], [0.75, "toadstool"], [0.88, "sunflower"]]) {
    const { x, y } = trail(width * part);
    at(ctx, x, y - 48, () => drawPlanted(ctx, { kind, size: 1, x, y, plantedAt: -9, firedAt: -9 }, 0, time));
  }
  ["snail", "ant", "ladybird", "ant", "ant", "ladybird"].forEach((kind, i) => {
    const { x, y } = trail(wrap(time * 30 + (i * (width + 80)) / 6, width + 80) - 40);
    at(ctx, x, y + 10, () => drawBug(ctx, kind, time * 0.7 + i));
  });
}

function drawPlanted(ctx, { kind, size, x, y, plantedAt, firedAt }, now, time) {
  oval(ctx, "#6b4428", 0, 17, 18, 7.5);
  oval(ctx, "#8d5f38", 0, 15.5, 16, 6);
  at(ctx, 0, 4, () => {
    ctx.scale(0.85 + size * 0.09, 0.85 + size * 0.09);
    drawPlant(ctx, kind, time + x + y * 2, Math.max(0, 1 - (now - firedAt) * 6, 2 - (now - plantedAt) * 9));
  });
  if (size > 1) for (let i = 0; i < size; i++) at(ctx, (i - (size - 1) / 2) * 11, 21, () => shape(ctx, "#fff08a", STAR));
}

function drawMarching(ctx, bug, { route, time }) {
  const [here, ahead] = [toWorld(bug), toWorld(along(route, bug.walked + 0.1))];
  const size = Math.min(1, 0.4 + bug.walked * 2) * (time - bug.hitAt < 0.08 ? 1.18 : 1);
  oval(ctx, time < bug.chilledUntil ? "#7fb8ffcc" : "#5a3a1a33", 0, 10, 18, 6);
  if (bug.health < bug.fullHealth) bar(ctx, 0, -24, 26, 3.5, bug.health / bug.fullHealth, "#9dff70");
  ctx.translate(0, 10);
  ctx.scale(ahead.x < here.x ? -size : size, size);
  ctx.rotate(Math.sign(ahead.y - here.y) * 0.3);
  drawBug(ctx, bug.kind, bug.walked);
}

/** Between waves, dots show which way the bugs will come. */
function drawFootsteps(ctx, route, time) {
  for (let walked = 0.6 + wrap(time * 0.8, 0.5); walked < route.length - 1.5; walked += 0.5) {
    const { x, y } = toWorld(along(route, walked));
    oval(ctx, "#ffffffb0", x, y + 2, 3.2);
  }
}

function drawTarget(ctx, state, { kind, cell }) {
  const { x, y } = toWorld(cell);
  const fits = canPlant(state, kind, cell);
  box(ctx, fits ? "#ffffff88" : "#ff3b3b77", x - tile / 2, y - tile / 2, tile, tile, 12);
  if (!fits) return;
  oval(ctx, "#ffffff33", x, y, rangeOf({ kind, size: (plantAt(state, cell)?.size ?? 0) + 1 }) * tile);
  Object.assign(ctx, { strokeStyle: "#ffffffcc", lineWidth: 2 });
  ctx.stroke();
}
