// One frame: moves the camera, then draws from back to front.

import { at, box, camera, distance, glow, oval, scatter, wrap } from "./kit/kit.js";
import { drawBunny } from "./bunny.js";
import { flamesOf } from "./enemies.js";
import { levels } from "./levels.js";
import * as props from "./props.js";
import { isDashing, isRecovering } from "./rules.js";
import { drawCave, drawCavern } from "./scenery.js";
import { settings } from "./settings.js";

const { colours } = settings;
const BORDER = 30; // how far the camera may look past the map
const LAMP_RADIUS = 130;

export function draw(stage, state, time) {
  const { ctx } = stage;
  const { bunny } = state;
  box(ctx, settings.caves[levels[state.level].cave].top, 0, 0, stage.width, stage.height);
  camera.follow(bunny, state, stage.upright ? { zoom: 1.3 } : { margin: BORDER });

  drawCave(stage, state);
  stage.still("lamp", bunny.x - LAMP_RADIUS, bunny.y - LAMP_RADIUS, LAMP_RADIUS * 2, LAMP_RADIUS * 2, (brush) =>
    glow(brush, colours.lamp, LAMP_RADIUS, LAMP_RADIUS, LAMP_RADIUS, 0.55),
  );
  at(ctx, state.portal.x, state.portal.y, () => props.drawPortal(ctx, !state.gems.length, time));

  const actors = [];
  const add = (things, paint) => actors.push(...things.map((thing) => ({ thing, paint })));
  add(state.gems, ({ x, y }) => {
    props.drawShadow(ctx, 7);
    props.drawGem(ctx, time + x + y);
  });
  add(state.slimes, (slime) => props.drawSlime(ctx, slime, time));
  add(state.flowers, (flower) => props.drawFlower(ctx, flower, time));
  add(state.spinners, () => props.drawSpinner(ctx));
  add(state.spinners.flatMap(flamesOf), () => props.drawFlame(ctx, time));
  add(state.seeds, () => props.drawSeed(ctx));
  add([bunny], () => drawPlayer(ctx, state, time));
  actors.sort((a, b) => a.thing.y - b.thing.y);
  for (const { thing, paint } of actors) at(ctx, thing.x, thing.y, () => paint(thing));

  pointTheWay(ctx, state, time);
  drawDust(ctx, state, time);
}

export function drawCover(stage, state, time) {
  drawCavern(stage, state.level);
  const { ctx, width, height } = stage;
  drawDust(ctx, stage, time);
  const slime = { mode: "rest", timer: 0, aim: { x: 1, y: 0 } };
  at(ctx, width * 0.24, height * 0.82, () => props.drawSlime(ctx, slime, time));
  at(ctx, width * 0.76, height * 0.83, () => props.drawGem(ctx, time));
}

function drawPlayer(ctx, state, time) {
  const { bunny, portal } = state;
  if (portal.enteredAt !== null) {
    const progress = Math.min(1, (state.time - portal.enteredAt) / settings.portal.celebration);
    ctx.rotate(progress * 9);
    ctx.scale(1 - progress, 1 - progress);
  } else if (isDashing(state)) {
    for (let i = 1; i <= 4; i++) oval(ctx, "#ffffff30", -bunny.aim.x * i * 12, -bunny.aim.y * i * 12 - 8, 16 - i * 2.5);
    ctx.rotate(bunny.aim.x * 0.35);
  }
  props.drawShadow(ctx, 13);
  if (isRecovering(state) && Math.sin(time * 24) > 0) ctx.globalAlpha = 0.4;
  ctx.translate(0, 9);
  drawBunny(ctx, time, { aim: bunny.aim, moving: Math.hypot(bunny.vx, bunny.vy) > 20, dazed: state.hearts <= 0 });
}

/** An arrow beside the bunny shows the way when the nearest gem, or the portal, is far off. */
function pointTheWay(ctx, { bunny, gems, portal }, time) {
  const [goal = portal] = [...gems].sort((a, b) => distance(a, bunny) - distance(b, bunny));
  if (distance(goal, bunny) < 180) return;
  const angle = Math.atan2(goal.y - bunny.y, goal.x - bunny.x);
  at(ctx, bunny.x, bunny.y - 8, () => props.drawPointer(ctx, angle, time));
}

function drawDust(ctx, { width, height }, time) {
  for (let i = 0; i < 36; i++) {
    const x = scatter(i) * width + Math.sin(time * 0.6 + i) * 14;
    const y = wrap(scatter(i + 0.5) * height - time * 7, height);
    oval(ctx, "#ffd9f570", x, y, 1 + Math.sin(time * 2 + i) * 0.7);
  }
}
