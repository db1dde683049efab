// The fox, drawn facing right with its feet at the origin.

import { at, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { drawFirefly } from "./props.js";
import { settings } from "./settings.js";

export function drawFox(ctx, time, { running = false, airborne = false, asleep = false } = {}) {
  if (heroPicture(ctx, 46)) return;
  const { fur, darkFur, cream, ink } = settings.colours;
  const stride = airborne ? 7 : running ? Math.sin(time * 20) * 7 : 0;
  const bob = running ? -Math.abs(Math.cos(time * 20)) * 2 : Math.sin(time * 3) * 0.6;
  const leg = (colour, hip, swing) => {
    const lift = Math.abs(swing) * 0.4;
    line(ctx, colour, 5, `M${hip} -12 L${hip + swing * 0.6} ${-6 - lift}`);
    line(ctx, ink, 4.6, `M${hip + swing * 0.7} ${-5 - lift} L${hip + swing} ${-2 - lift}`);
  };

  leg(darkFur, -5, stride * (airborne ? -0.6 : 1));
  leg(darkFur, 9, stride * (airborne ? 0.6 : -1));
  at(ctx, -11, -17 + bob, () => {
    ctx.rotate(Math.sin(time * (running ? 12 : 3)) * 0.14 - (running || airborne || asleep ? 0.45 : 0));
    shape(ctx, fur, "M3 2 C-12 8 -27 -4 -23 -25 C-9 -23 -3 -12 3 -4 Z");
    shape(ctx, cream, "M-22.4 -10 Q-24.6 -17 -23 -25 Q-15 -24 -10.5 -19 L-15.5 -18 L-15 -13 L-19.5 -14 Z");
  });
  leg(fur, -9, -stride);
  leg(fur, 5, stride);
  oval(ctx, fur, -1, -16 + bob, 14, 8.5);
  oval(ctx, cream, 7, -15 + bob, 6, 6.5);
  at(ctx, 10, -27 + bob + (asleep ? 5 : 0), () => drawHead(ctx, asleep || time % 3.4 < 0.12));
}

function drawHead(ctx, eyesShut) {
  const { fur, darkFur, cream, ink } = settings.colours;
  shape(ctx, darkFur, "M1 -7 Q4 -17 9 -20 Q12 -12 10 -3 Z");
  shape(ctx, fur, "M-11 -2 Q-12 -14 -8 -21 Q-1 -16 2 -8 Z");
  shape(ctx, ink, "M-8.4 -7 Q-8.8 -13 -7.2 -16.5 Q-3.6 -13 -2.4 -9 Z");
  oval(ctx, fur, 0, -1, 12, 10);
  shape(ctx, fur, "M8 -7 Q12 -1 18 1 L8 6 Z");
  shape(ctx, cream, "M-14 2 Q-6 -1 0 2.5 Q8 4 18 1 Q13 9.5 0 9.5 Q-9 9.5 -14 2 Z");
  oval(ctx, ink, 17.5, 1, 2.3, 1.9);
  oval(ctx, "#ffb3a3", -4, 4, 2.6, 1.6);
  for (const x of [0, 8]) {
    if (eyesShut) {
      line(ctx, ink, 1.2, `M${x - 2} -2 q2 2 4 0`);
    } else {
      oval(ctx, ink, x, -2.2, 1.8, 2.5);
      oval(ctx, "#ffffff", x + 0.5, -3.2, 0.7);
    }
  }
}

export function drawMascot(ctx, screen, time) {
  const won = screen === "won";
  glow(ctx, "#c9b8ff", 0, -28, 40, 0.6);
  oval(ctx, settings.colours.grass[1], 3, 1, 25, 3.5);
  oval(ctx, settings.colours.grass[0], 3, 0, 24, 2.5);
  at(ctx, 4, won ? -Math.abs(Math.sin(time * 5)) * 10 : 0, () =>
    drawFox(ctx, time, { airborne: won, asleep: screen === "lost" }),
  );
  at(ctx, -8 + Math.cos(time * 1.4) * 10, -51 + Math.sin(time * 2.8) * 3, () => {
    ctx.scale(0.5, 0.5);
    drawFirefly(ctx, time);
  });
}
