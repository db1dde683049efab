// One frame: the place, the two who are in it, and the weather.

import { at, box, camera, clamp } from "./kit/kit.js";
import { drawAnimal } from "./cast.js";
import { drawPlace, drawWeather } from "./scenery.js";
import { settings } from "./settings.js";
import { chapters } from "./story.js";

/** Puts the ground this far down the screen. */
function frame({ height, upright }, ground) {
  const zoom = upright ? 1.25 : (height * Math.min(ground, 0.68)) / 262;
  camera.follow({ x: 0, y: ((0.5 - ground) * height) / zoom }, null, { zoom, rate: 1e6 });
}

export function draw(stage, state, time) {
  const { ctx } = stage;
  const { place, guest } = chapters[state.level];
  frame(stage, stage.upright ? 0.64 : innerHeight < 500 ? 0.6 : 0.68); // The dialogue covers what is below.
  drawPlace(stage, place, time, state.isLit);

  const apart = clamp(camera.width * 0.2, 78, 110);
  for (const [key, side] of [[guest, 1], ["pip", -1]]) {
    const isTalking = state.speaker === key;
    const size = settings.cast[key].size * settings.castSize;
    at(ctx, side * apart - (side < 0 ? (1 - state.entrance) * 160 : 0), 0, () => {
      ctx.scale(-side * size, size);
      drawAnimal(ctx, key, time + side, { isTalking, mood: isTalking ? state.mood : "" });
    });
  }
  drawWeather(ctx, time);
  ctx.globalAlpha = state.veil;
  if (state.veil) box(ctx, settings.theme.shade, camera.x, camera.y, camera.width, camera.height);
}

export function drawCover(stage, state, time) {
  frame(stage, stage.upright ? 0.9 : 0.93);
  drawPlace(stage, chapters[state.level].place, time, state.isLit);
  drawWeather(stage.ctx, time);
}
