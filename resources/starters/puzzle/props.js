// Crates, stars and rocks, each drawn around the middle of its tile.

import { TAU, box, glow, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;

const STAR = `M${Array.from({ length: 10 }, (_, i) => {
  const radius = i % 2 ? 5.5 : 11;
  return [Math.sin((i / 10) * TAU) * radius, -Math.cos((i / 10) * TAU) * radius];
}).join(" L")} Z`;

export function drawStar(ctx, time) {
  oval(ctx, `${colours.star}38`, 0, 0, 20 + Math.sin(time * 3) * 1.5);
  ctx.rotate(Math.sin(time * 2) * 0.15);
  shape(ctx, colours.star, STAR);
  line(ctx, colours.star, 3, STAR);
}

export function drawCrate(ctx, delivered) {
  const { top, front, trim } = delivered ? colours.delivered : colours.crate;
  box(ctx, "#1d4f7a33", -22, -8, 47, 33, 8);
  box(ctx, front, -21, -10, 42, 31, 5);
  line(ctx, "#5c2f1440", 1.4, "M-18 14 H18 M-12 8 V19 M12 8 V19");
  box(ctx, trim, -21, -29, 42, 36, 5);
  box(ctx, top, -17, -25, 34, 28, 3);
  line(ctx, `${trim}99`, 1.2, "M-16 -16 H16 M-16 -6 H16");
  ctx.translate(0, -11);
  if (delivered) {
    glow(ctx, colours.star, 0, 0, 44, 0.3);
    shape(ctx, "#ffffff", STAR);
  } else {
    shape(ctx, "#2b7fa3", "M-12 0 Q-3 -11 6 -2 L12 -6 V6 L6 2 Q-3 11 -12 0 Z");
    oval(ctx, top, -6.5, -1, 1.3);
  }
}

export function drawBridge(ctx, time) {
  ctx.translate(0, 4 + Math.sin(time * 2) * 1.2);
  box(ctx, `${colours.foam}70`, -26, -24, 52, 52, 10);
  box(ctx, colours.crate.front, -23, -22, 46, 46, 5);
  for (const y of [-22, -8, 6]) box(ctx, colours.crate.trim, -23, y, 46, 12.5, 3);
}

export function drawRock(ctx) {
  oval(ctx, "#1d4f7a33", 2, 14, 23, 9);
  shape(ctx, colours.rock, "M-21 12 L-18 -10 L-6 -24 L10 -21 L20 -5 L21 13 Q0 23 -21 12 Z");
  shape(ctx, "#1c2a5238", "M10 -21 L20 -5 L21 13 Q12 17 3 18 L7 -2 Z");
  shape(ctx, colours.cliff[0], "M-19 -9 L-7 -26 L11 -23 L19 -8 Q13 -4 9 -10 Q3 -2 -3 -10 Q-11 -3 -19 -9 Z");
}
