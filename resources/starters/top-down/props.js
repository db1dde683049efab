// Creatures and things, each drawn around the spot of floor that it stands on.

import { TAU, box, clamp, fade, glow, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;

export function drawShadow(ctx, size) {
  oval(ctx, "#12062459", 0, 8, size, size * 0.4);
}

export function drawGem(ctx, time) {
  ctx.translate(0, -7 + Math.sin(time * 3) * 2.5);
  glow(ctx, colours.gem, 0, 0, 26, 0.6);
  ctx.scale(0.9 + Math.cos(time * 2) * 0.1, 1);
  shape(ctx, colours.gem, "M-6 -9 H6 L11 -3 L0 11 L-11 -3 Z");
  shape(ctx, "#ffffffa8", "M-6 -9 H6 L4 -3 H-11 Z");
  shape(ctx, "#00607a66", "M11 -3 L0 11 L4 -3 Z");
  shape(ctx, "#ffffff4d", "M-4 -3 H4 L0 11 Z");
}

export function drawSlime(ctx, { mode, timer, aim }, time) {
  const progress = clamp(1 - timer / settings.slime[mode], 0, 1);
  const leap = mode === "hop" ? Math.sin(progress * Math.PI) : 0;
  const squash = mode === "windUp" ? progress * 0.35 : Math.sin(time * 5) * 0.05 - leap * 0.2;
  if (mode === "windUp") {
    for (const far of [28, 44, 60]) oval(ctx, `${colours.slime}70`, aim.x * far, aim.y * far + 4, 3.2 * progress);
  }
  drawShadow(ctx, 16);
  ctx.translate(0, 9 - leap * 13);
  ctx.scale(1 + squash, 1 - squash);
  shape(ctx, fade(ctx, -26, 0, [colours.slime, "#38a85c"]), "M-16 -5 C-16 -32 16 -32 16 -5 Q16 1 0 1 Q-16 1 -16 -5 Z");
  oval(ctx, "#ffffff99", -7, -19, 3.6, 2, -0.7);
  ctx.translate(aim.x * 3, -11 + aim.y * 1.5);
  for (const eye of [-1, 1]) {
    oval(ctx, colours.ink, eye * 5, 0, 2, 2.7);
    oval(ctx, "#ffffff", eye * 5 + 0.6, -1, 0.8);
    if (mode !== "rest") line(ctx, colours.ink, 1.4, `M${eye * 8} -6 l${eye * -5} 2.5`);
  }
  line(ctx, colours.ink, 1.2, "M-2 4 q2 2 4 0");
}

export function drawSpinner(ctx) {
  drawShadow(ctx, 14);
  box(ctx, "#3a2248", -10, -5, 20, 14, 5);
  oval(ctx, "#8f6a9c", 0, -5, 11, 6);
  oval(ctx, colours.flame, 0, -5, 6, 3);
}

export function drawFlame(ctx, time) {
  const lean = Math.sin(time * 14) * 3;
  glow(ctx, colours.flame, 0, -3, 30, 0.75);
  shape(ctx, colours.flame, `M${lean} -17 C5 -9 9 -6 8 0 C6 9 -6 9 -8 0 C-9 -6 -4 -9 ${lean} -17 Z`);
  oval(ctx, "#ffe9a0", 0, 0, 4.2, 5);
}

export function drawFlower(ctx, { timer }, time) {
  const swell = Math.max(0, 1 - timer / settings.flower.windUp);
  drawShadow(ctx, 15);
  oval(ctx, "#3fae7c", -10, 6, 9, 4, 0.3);
  oval(ctx, "#3fae7c", 10, 6, 9, 4, -0.3);
  ctx.translate(0, -6);
  if (swell) glow(ctx, colours.flower, 0, 0, 48, swell);
  ctx.scale(1 + swell * 0.4, 1 + swell * 0.4);
  for (let i = 0; i < 6; i++) {
    const angle = (i / 6) * TAU + Math.sin(time * 2) * 0.15;
    oval(ctx, colours.flower, Math.cos(angle) * 10, Math.sin(angle) * 10, 7, 5, angle);
  }
  oval(ctx, "#ffe08a", 0, 0, 8);
  line(ctx, colours.ink, 1.4, "M-5 -3.5 l3 1.5 M5 -3.5 l-3 1.5");
  oval(ctx, colours.ink, 0, 3, 1.4 + swell * 1.6);
}

export function drawSeed(ctx) {
  glow(ctx, colours.flower, 0, 0, 17);
  oval(ctx, colours.flower, 0, 0, 5.5);
  oval(ctx, "#ffffff", 0, 0, 3);
}

export function drawPortal(ctx, open, time) {
  oval(ctx, open ? "#5a35c8" : "#1d0d30", 0, 0, 25, 21);
  for (let i = 0; i < 10; i++) {
    const angle = (i / 10) * TAU;
    oval(ctx, open ? "#efe4ff" : "#85669e", Math.cos(angle) * 26, Math.sin(angle) * 22, 5.5, 4.5);
  }
  if (open) glow(ctx, colours.portal, 0, 0, 85);
  ctx.rotate(time * (open ? 4 : 0.4));
  for (let i = 0; i < 3; i++) {
    ctx.rotate(TAU / 3);
    line(ctx, open ? "#ffffff" : "#4b3270", 2.2, "M2 0 Q11 -8 15 5");
  }
}

export function drawPointer(ctx, angle, time) {
  ctx.rotate(angle);
  ctx.translate(46 + Math.sin(time * 6) * 3, 0);
  line(ctx, colours.gem, 3, "M-4 -6 L3 0 L-4 6");
}
