// One frame: moves the camera, then draws from back to front.

import { at, camera, clamp, ease, glow, oval } from "./kit/kit.js";
import { drawFox } from "./fox.js";
import { levels } from "./levels.js";
import { drawBeetle, drawFirefly, drawLantern, drawMushroom, drawThorns } from "./props.js";
import { drawBackdrop, drawIsland } from "./scenery.js";
import { settings } from "./settings.js";

const followers = new WeakMap(); // where each caught firefly hovers

export function draw(stage, state, time, dt) {
  const { ctx } = stage;
  drawBackdrop(stage, levels[state.level].sky, camera, time);
  followFox(stage, state);

  const inView = ({ x, width = 0 }) => x + width > camera.x - 160 && x < camera.x + camera.width + 160;
  function each(things, paint) {
    for (const thing of things.filter(inView)) at(ctx, thing.x, thing.y, () => paint(thing));
  }

  for (const island of state.islands.filter(inView)) drawIsland(stage, island);
  each([state.lantern], ({ litAt }) => drawLantern(ctx, time, litAt !== null));
  each(state.thorns, () => drawThorns(ctx));
  each(state.mushrooms, ({ bouncedAt }) => drawMushroom(ctx, state.time - bouncedAt));
  each(state.beetles, ({ facing }) => {
    ctx.scale(facing, 1);
    drawBeetle(ctx, time);
  });
  each(state.fireflies.filter(({ caught }) => !caught), ({ x }) => {
    ctx.translate(Math.cos(time * 1.7 + x) * 3, Math.sin(time * 2.6 + x) * 4);
    drawFirefly(ctx, time + x);
  });
  drawFollowers(ctx, state, time, dt);
  each([state.fox], (fox) => drawPlayer(ctx, fox, state.time - fox.landedAt, time));
}

export function drawCover(stage, state, time) {
  const { ctx, width, height } = stage;
  drawBackdrop(stage, levels[state.level].sky, { x: time * 25, y: 0 }, time);
  at(ctx, -10, height * 0.76 + Math.sin(time) * 3, () => drawIsland(stage, { x: 0, y: 0, homeX: 0, width: 130 }));
  at(ctx, width - 110, height * 0.7 + Math.cos(time) * 3, () => {
    drawIsland(stage, { x: 0, y: 0, homeX: 1, width: 130 });
    at(ctx, 60, 0, () => drawLantern(ctx, time, state.status === "won"));
  });
  for (const [x, y] of [[0.08, 0.6], [0.17, 0.66], [0.13, 0.3], [0.77, 0.62]]) {
    at(ctx, x * width, y * height + Math.sin(time * 2 + x * 30) * 5, () => drawFirefly(ctx, time + x));
  }
}

function followFox({ height, upright }, state) {
  const { fox } = state;
  // A tall window keeps the level in its middle, above the thumbs.
  const lowest = Math.max(state.height + 40 - height / 2, state.height / 2 + (upright ? 10 : -20));
  const target = { x: fox.x + fox.facing * 20 + 85, y: Math.min(fox.y + (upright ? -30 : 10), lowest) };
  camera.follow(target, { width: state.width }, { margin: 40 });
}

function drawPlayer(ctx, fox, sinceLanding, time) {
  const airborne = fox.island === null && fox.vy !== 0;
  const stretch = Math.abs(fox.vy) / 6000 - Math.max(0, 0.22 - sinceLanding * 1.6);
  if (fox.safe && Math.sin(time * 24) > 0) ctx.globalAlpha = 0.4;
  ctx.scale(fox.facing * (1 - stretch), 1 + stretch);
  ctx.rotate(clamp(fox.vy / 2200, -0.25, 0.25));
  drawFox(ctx, time, { airborne, running: !airborne && Math.abs(fox.vx) > 30 });
}

/** Caught fireflies trail after the fox, then circle the lantern once it is lit. */
function drawFollowers(ctx, { fireflies, fox, lantern }, time, dt) {
  const lit = lantern.litAt !== null;
  const home = lit ? { x: lantern.x, y: lantern.y - 56 } : { x: fox.x - fox.facing * 18, y: fox.y - 42 };
  fireflies.forEach((firefly, i) => {
    if (!firefly.caught) return;
    const spot = followers.get(firefly) ?? { x: firefly.x, y: firefly.y };
    const angle = time * 2 + i * 2.4;
    spot.x = ease(spot.x, home.x + Math.cos(angle) * 30, 7 - (i % 5), dt);
    spot.y = ease(spot.y, home.y + Math.sin(angle * 1.3) * 18, 7 - (i % 5), dt);
    followers.set(firefly, spot);
    glow(ctx, settings.colours.firefly, spot.x, spot.y, 12, 0.9);
    oval(ctx, "#fffbe6", spot.x, spot.y, 1.8);
  });
}
