// The penguin, drawn with its feet at the origin.

import { at, box, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

/** `mood` is "happy", "sad" or nothing. `look` is the direction it faces. */
export function drawPenguin(ctx, time, { look = { x: 0, y: 1 }, walking = false, mood } = {}) {
  if (heroPicture(ctx, 52, { flip: look.x < 0 })) return;
  const { feathers, beak, scarf } = settings.colours;
  const turn = look.x * 4;
  const flap = mood === "happy" ? 1.1 + Math.sin(time * 18) * 0.6 : walking ? 0.7 : 0.25;
  if (mood === "happy") ctx.translate(0, -Math.abs(Math.sin(time * 7)) * 10);
  ctx.rotate(walking ? Math.sin(time * 26) * 0.14 : Math.sin(time * 2) * 0.03);

  for (const side of [-1, 1]) {
    oval(ctx, beak, side * 7 + turn / 2, -1, 6, 3.2);
    at(ctx, side * 14, -23, () => {
      ctx.rotate(-side * flap);
      oval(ctx, feathers, 0, 8, 4.2, 10);
    });
  }
  shape(ctx, feathers, "M0 -46 C14 -46 16 -30 17 -17 C18 3 -18 3 -17 -17 C-16 -30 -14 -46 0 -46 Z");
  line(ctx, feathers, 2, "M0 -45 q-1 -4 -4 -5 M1 -45 q1 -4 4 -4");
  if (look.y >= 0) at(ctx, turn, 0, () => drawFront(ctx, time, turn, mood));
  box(ctx, scarf, -16, -24, 32, 6, 3);
  at(ctx, look.x > 0 ? -9 : 9, -21, () => {
    ctx.rotate(Math.sin(time * 4) * 0.15 + look.x * 0.4);
    box(ctx, scarf, -3, 0, 6.5, 13, 2);
    box(ctx, "#ffffffb0", -3, 8, 6.5, 2);
  });
}

function drawFront(ctx, time, turn, mood) {
  const { feathers, belly, beak } = settings.colours;
  oval(ctx, belly, 0, -14, 11.5, 11);
  for (const side of [-1, 1]) oval(ctx, belly, side * 4.6, -31.5, 6.2, 8);
  for (const side of [-1, 1]) {
    const x = side * 5;
    oval(ctx, "#ffb9c2", side * 8, -28, 2.3, 1.5);
    if (mood || time % 3.3 < 0.12) {
      line(ctx, feathers, 1.3, `M${x - 2} -33 q2 ${mood === "happy" ? -3 : 2.5} 4 0`);
    } else {
      oval(ctx, feathers, x, -33, 1.9, 2.5);
      oval(ctx, belly, x + 0.6, -34, 0.7);
    }
  }
  if (mood === "sad") oval(ctx, settings.colours.ice, 6.5, -29, 1.4, 2.2);
  shape(ctx, beak, `M-3.6 -30 Q0 -32.5 3.6 -30 L${turn * 0.7} -25.5 Z`);
}

export function drawMascot(ctx, screen, time) {
  glow(ctx, settings.colours.ice, 0, -28, 40, 0.9);
  box(ctx, settings.colours.cliff[1], -26, -3, 52, 10, 5);
  oval(ctx, settings.colours.snow[0], 0, -1, 27, 5);
  drawPenguin(ctx, time, { mood: { won: "happy", lost: "sad" }[screen] });
}
