// The bunny, drawn with its feet at the origin.

import { at, box, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { drawGem } from "./props.js";
import { settings } from "./settings.js";

export function drawBunny(ctx, time, { aim = { x: 0.3, y: 0 }, moving = false, dazed = false } = {}) {
  if (heroPicture(ctx, 48, { flip: aim.x < 0 })) return;
  const { fur, blush, cloak, ink, lamp } = settings.colours;
  const step = moving ? Math.sin(time * 17) : 0;
  const side = aim.x < 0 ? -1 : 1;
  oval(ctx, fur, -5, -2 - Math.max(0, step) * 3, 4.4, 3);
  oval(ctx, fur, 5, -2 - Math.max(0, -step) * 3, 4.4, 3);
  ctx.translate(0, moving ? -Math.abs(step) * 2.5 : Math.sin(time * 3) * 0.5);
  oval(ctx, fur, -side * 11, -8, 4);
  shape(ctx, cloak, "M-7 -20 H7 Q12 -10 11 -5 Q0 -1 -11 -5 Q-12 -10 -7 -20 Z");
  line(ctx, "#d97a26", 1.2, `M${aim.x * 3} -14 v10`);

  at(ctx, side * 15, -12, () => {
    ctx.rotate(step * 0.25);
    glow(ctx, lamp, 0, 5, 17);
    box(ctx, "#fff0b8", -3.2, 1, 6.4, 8, 2);
    line(ctx, "#a8642e", 1.6, "M-3 1 h6 M-3 9 h6");
    oval(ctx, fur, -side * 2, -2, 3.2, 2.6);
  });

  for (const ear of [-1, 1]) {
    at(ctx, ear * 5, -31, () => {
      ctx.rotate(ear * (dazed ? 1.5 : 0.16) - (moving ? aim.x * 0.4 : 0) + Math.sin(time * 4 + ear) * 0.06);
      oval(ctx, fur, 0, -9, 4.2, 11);
      oval(ctx, blush, 0, -9, 2, 7.5);
    });
  }
  oval(ctx, fur, 0, -24, 12.5, 10.5);
  at(ctx, aim.x * 3, -24 + aim.y * 2, () => {
    for (const eye of [-1, 1]) {
      oval(ctx, blush, eye * 7.2, 3.2, 2.3, 1.5);
      if (dazed || time % 3.1 < 0.12) {
        line(ctx, ink, 1.2, `M${eye * 6} -2 l${eye * -3} 1.5 l${eye * 3} 1.5`);
      } else {
        oval(ctx, ink, eye * 4.5, -0.5, 1.8, 2.4);
        oval(ctx, "#ffffff", eye * 4.5 + 0.5, -1.4, 0.7);
      }
    }
    oval(ctx, "#f0688f", 0, 2.4, 1.4, 1);
    line(ctx, ink, 0.7, "M-2 4.4 q1 1 2 -0.6 q1 1.6 2 0.6");
  });
}

export function drawMascot(ctx, screen, time) {
  glow(ctx, settings.colours.portal, 0, -28, 40, 0.5);
  if (screen !== "lost") {
    at(ctx, -25, -6, () => {
      ctx.scale(0.6, 0.6);
      drawGem(ctx, time);
    });
  }
  ctx.translate(0, screen === "won" ? -Math.abs(Math.sin(time * 5)) * 10 : 0);
  drawBunny(ctx, time, { dazed: screen === "lost" });
}
