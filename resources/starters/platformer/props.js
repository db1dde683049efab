// Creatures and things, each drawn around the origin.

import { box, fade, glow, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;

export function drawFirefly(ctx, time) {
  const flap = Math.sin(time * 28) * 0.35;
  glow(ctx, colours.firefly, 0, 1, 27, 0.85 + Math.sin(time * 4) * 0.15);
  oval(ctx, "#ffffffb0", -5, -5, 5, 2.4, 0.5 + flap);
  oval(ctx, "#ffffffb0", 5, -5, 5, 2.4, -0.5 - flap);
  oval(ctx, colours.firefly, 0, 1, 4.6, 5.4);
  oval(ctx, "#fffbe6", 0, 2, 2.8, 3.2);
  oval(ctx, "#8a5a3c", 0, -4.6, 2.8, 2.4);
}

export function drawBeetle(ctx, time) {
  for (const x of [-9, -1, 7]) {
    line(ctx, colours.ink, 2.4, `M${x} -6 l${Math.sin(time * 12 + x) * 3} 5`);
  }
  line(ctx, "#e8d5ff", 2, "M17 -14 q6 -2 5 -9");
  oval(ctx, colours.ink, 13, -10, 7.5, 6.5);
  shape(ctx, colours.beetle, "M-17 -5 C-18 -28 12 -28 11 -5 Z");
  line(ctx, "#ffffff80", 2, "M-11 -13 q2 -5 7 -6");
  for (const [x, y] of [[-6, -10], [3, -15], [5, -9]]) oval(ctx, colours.ink, x, y, 2.2);
  oval(ctx, "#ffffff", 16, -11, 2.8);
  oval(ctx, colours.ink, 17, -11, 1.4);
}

export function drawMushroom(ctx, sinceBounce) {
  const wobble = Math.sin(sinceBounce * 30) * Math.exp(-sinceBounce * 6) * 0.4;
  glow(ctx, colours.mushroom, 0, -18, 46, 0.5);
  ctx.scale(1 + wobble, 1 - wobble);
  box(ctx, colours.cream, -6, -15, 12, 16, 4);
  shape(ctx, colours.mushroom, "M-23 -14 C-22 -37 22 -37 23 -14 Q0 -7 -23 -14 Z");
  for (const [x, y, size] of [[-12, -19, 3.4], [0, -25, 4], [12, -18, 3]]) {
    oval(ctx, colours.cream, x, y, size, size * 0.8);
  }
}

export function drawThorns(ctx) {
  const spikes = "M-16 1 L-17 -15 L-9 -7 L-7 -23 L-1 -9 L5 -25 L8 -8 L17 -17 L15 1 Z";
  shape(ctx, fade(ctx, -24, 0, ["#ffc2d4", "#e04673", "#5c2150"]), spikes);
}

export function drawLantern(ctx, time, lit) {
  glow(ctx, colours.firefly, 0, -56, lit ? 150 : 55, 0.7 + Math.sin(time * 5) * 0.08);
  line(ctx, "#b58363", 5, "M26 0 V-78 Q26 -94 10 -92 Q0 -90 0 -82");
  line(ctx, colours.cream, 1.5, "M0 -82 V-70");
  box(ctx, lit ? "#fff3b8" : "#e0914d", -14, -72, 28, 32, 11);
  oval(ctx, lit ? "#ffffff" : "#ffcf7d", 0, -56, 7, 14);
  box(ctx, "#8f4040", -8, -75, 16, 5, 2);
  box(ctx, "#8f4040", -8, -42, 16, 5, 2);
  line(ctx, colours.mushroom, 2.5, `M0 -36 l${Math.sin(time * 2) * 2} 9`);
}
