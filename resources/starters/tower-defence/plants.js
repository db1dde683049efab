// The plants and the cake, each standing at the origin.

import { TAU, at, box, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;

function drawFace(ctx, y, time, { spread = 5, isSad = false } = {}) {
  const blink = time % 3.7 < 0.12 ? 0.2 : 1;
  for (const x of [-spread, spread]) {
    oval(ctx, colours.ink, x, y, 1.9, 2.6 * blink);
    oval(ctx, "#ff7d8c99", x * 1.6, y + 3.5, 2.3, 1.5);
  }
  line(ctx, colours.ink, 1.3, isSad ? `M-2.5 ${y + 5.5} q2.5 -3 5 0` : `M-2.5 ${y + 3} q2.5 3 5 0`);
}

function drawStem(ctx) {
  line(ctx, "#2c8746", 4.5, "M0 12 Q2 2 0 -10");
  shape(ctx, "#38a352", "M0 12 Q-17 13 -19 0 Q-5 -1 0 12 Q5 -1 19 0 Q17 13 0 12");
}

const PETALS = Array.from({ length: 11 }, (_, i) => {
  const point = (turn, radius) => [Math.cos(((i + turn) * TAU) / 11) * radius, Math.sin(((i + turn) * TAU) / 11) * radius];
  return `${i ? "" : `M${point(0, 14)}`} C${point(0, 25)} ${point(1, 25)} ${point(1, 14)}`;
}).join(" ");

const painters = {
  sunflower(ctx, time) {
    drawStem(ctx);
    ctx.translate(0, -15);
    line(ctx, "#d9821a", 2.5, PETALS);
    shape(ctx, colours.sunflower, PETALS);
    oval(ctx, "#c47a30", 0, 0, 13);
    oval(ctx, "#ffe2a8", 0, 0, 11.5);
    drawFace(ctx, -1.5, time, { spread: 4.5 });
  },
  bluebell(ctx, time) {
    const bell = "M-15 -14 C-17 -42 17 -42 15 -14 Q16 -7 22 -3 Q13 1 8 -4 Q0 4 -8 -4 Q-13 1 -22 -3 Q-16 -7 -15 -14";
    drawStem(ctx);
    line(ctx, "#3d4fb8", 2.5, bell);
    shape(ctx, colours.bluebell, bell);
    oval(ctx, "#dfeaff", 0, -16, 11.5, 9);
    shape(ctx, "#38a352", "M-8 -32 Q-1 -42 7 -40 Q3 -37 8 -32 Q0 -29 -8 -32");
    drawFace(ctx, -17.5, time, { spread: 4.5 });
  },
  toadstool(ctx, time) {
    const cap = "M-23 -13 C-24 -42 24 -42 23 -13 Q0 -5 -23 -13";
    box(ctx, "#c9a273", -13.2, -14, 26.4, 28.2, 11);
    box(ctx, "#fff2da", -12, -14, 24, 27, 10);
    line(ctx, "#a32a2e", 2.5, cap);
    shape(ctx, colours.toadstool, cap);
    for (const [x, y, size] of [[-12, -20, 4.5], [2, -27, 5], [13, -18, 3.6]]) oval(ctx, "#fff6ea", x, y, size, size * 0.8);
    drawFace(ctx, 0, time, { spread: 4.5 });
  },
};

/** `squash` is from 0 to 1, as it fires or lands. */
export function drawPlant(ctx, kind, time, squash = 0) {
  ctx.translate(0, 12);
  ctx.rotate(Math.sin(time * 2.2) * 0.05);
  ctx.scale(1 + squash * 0.22, 1 - squash * 0.22);
  ctx.translate(0, -12);
  painters[kind](ctx, time);
}

export function drawSeed(ctx) {
  shape(ctx, settings.theme.accent, "M3 -7 Q8 4 1 6.5 Q-8 6 -4 -1 Q-2 -4 3 -7");
}

export function drawShot(ctx, kind) {
  const size = kind === "toadstool" ? 7 : 4.5;
  oval(ctx, colours.ink, 0, 0, size + 1.2);
  oval(ctx, colours[kind], 0, 0, size);
  oval(ctx, "#ffffffb0", -size / 3, -size / 3, size / 3);
}

export function drawCake(ctx, time, isSad = false) {
  if (heroPicture(ctx, 50)) return;
  oval(ctx, "#b9c6de", 0, -1, 27, 7.5);
  oval(ctx, "#ffffff", 0, -2.5, 27, 7);
  shape(ctx, colours.sponge, "M-20 -28 V-6 Q0 4 20 -6 V-28 Z");
  shape(ctx, "#b0642a26", "M13 -28 V-3.2 Q17 -4.5 20 -6 V-28 Z");
  shape(ctx, colours.icing, "M-21 -29 C-21 -39 21 -39 21 -29 V-22 q-3.5 6 -7 0 q-3.5 4 -7 0 q-3.5 3 -7 0 q-3.5 4 -7 0 q-3.5 3 -7 0 q-3.5 7 -7 0 Z");
  oval(ctx, "#ffffff4d", 0, -30.5, 17, 4.5);
  for (const x of [-12, 12]) {
    oval(ctx, "#fffaf2", x, -31, 5, 3);
    oval(ctx, "#e42f4d", x, -35, 3.4);
    oval(ctx, "#ffffffaa", x - 1, -36, 1);
  }
  box(ctx, "#7fd6f5", -1.8, -44, 3.6, 14, 1.5);
  if (!isSad) {
    glow(ctx, "#ffb640", 0, -48, 12, 0.7);
    shape(ctx, "#ffae2b", `M${Math.sin(time * 9)} -54 Q6 -45 0 -44.5 Q-6 -45 ${Math.sin(time * 9)} -54`);
  }
  drawFace(ctx, -12.5, time, { spread: 6.5, isSad });
}

export function drawMascot(ctx, screen, time) {
  for (const [x, kind] of [[-27, "sunflower"], [27, "toadstool"]]) {
    at(ctx, x, -9, () => {
      ctx.scale(0.52, 0.52);
      drawPlant(ctx, kind, time + x);
    });
  }
  ctx.translate(0, screen === "won" ? 4 - Math.abs(Math.sin(time * 5)) * 8 : 4);
  ctx.scale(0.92, 0.92);
  drawCake(ctx, time, screen === "lost");
}
