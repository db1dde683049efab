// The bugs, facing right with their feet at the origin.

import { line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;

function drawLegs(ctx, step) {
  line(ctx, colours.ink, 2, `M-5 -7 l${-5 + step} 7 M0 -7 l${-step} 7.5 M5 -7 l${4 + step} 7`);
}

function drawEye(ctx, x, y) {
  oval(ctx, "#ffffff", x, y, 3.6, 4);
  oval(ctx, colours.ink, x + 1.2, y + 0.3, 1.9, 2.3);
}

const painters = {
  ant(ctx, step) {
    drawLegs(ctx, step);
    line(ctx, colours.ink, 1.4, `M9 -20 q-1 -8 ${-5 + step / 3} -8 M13 -20 q2 -8 ${7 - step / 3} -7`);
    oval(ctx, colours.ant, -11, -11, 9, 7, 0.3);
    oval(ctx, colours.ant, 0, -9, 5.5, 4.5);
    oval(ctx, colours.ant, 10, -15, 8, 7.5);
    oval(ctx, "#ffffff45", -12, -14.5, 4.5, 2, 0.3);
    drawEye(ctx, 12, -16);
  },
  ladybird(ctx, step) {
    drawLegs(ctx, step);
    oval(ctx, colours.ink, 12, -11, 7.5, 7);
    shape(ctx, colours.ladybird, "M-17 -6 C-18 -29 11 -29 10 -6 Q-3 -2 -17 -6");
    for (const [x, y] of [[-10, -11], [-3, -18], [3, -10]]) oval(ctx, colours.ink, x, y, 2.7);
    oval(ctx, "#ffffff66", -9, -18.5, 3.5, 1.6, -0.7);
    drawEye(ctx, 14, -12.5);
  },
  snail(ctx, step) {
    shape(ctx, "#8fae4a", `M${-22 - step / 2} 1 Q-10 -9 8 -8 Q8 -24 16 -23 Q23 -22 21 -8 Q21 1 12 1 Z`);
    line(ctx, "#8fae4a", 2.5, "M14 -21 l-2 -7 M18 -21 l3 -7");
    oval(ctx, colours.ink, -4, -17, 15.2);
    oval(ctx, colours.snail, -4, -17, 14);
    line(ctx, "#ffffff99", 2.2, "M-4 -17 a2 2 0 0 1 4 0 a5 5 0 0 1 -10 0 a7.5 7.5 0 0 1 15 -1");
    drawEye(ctx, 12, -29);
    drawEye(ctx, 21, -29);
  },
};

export const drawBug = (ctx, kind, walked) => painters[kind](ctx, Math.sin(walked * 16) * 3.5);
