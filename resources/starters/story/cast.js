// The animals, about 120 units tall, looking right with their feet at the origin. One painter draws them all.

import { at, box, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;
const SIDES = [-1, 1];
const SHADOW = "#1d183833";

export function drawAnimal(ctx, key, time, { isTalking = false, mood = "" } = {}) {
  const animal = settings.cast[key];
  const hop = mood === "happy" ? Math.abs(Math.sin(time * 6)) * 5 : 0;
  oval(ctx, "#0b082655", 0, 0, 36, 7);
  ctx.translate(0, -hop);
  ctx.scale(1, 1 + Math.sin(time * (isTalking ? 7 : 2.2)) * 0.012);
  if (key === "pip" && heroPicture(ctx, 125)) return;
  drawBody(ctx, animal, isTalking ? Math.sin(time * 5) * 0.2 - 0.8 : 0);
  at(ctx, 2, mood === "sad" ? -76 : -80, () => {
    ctx.rotate(mood === "sad" ? 0.12 : isTalking ? Math.sin(time * 3) * 0.05 : 0);
    drawHead(ctx, animal);
    drawFace(ctx, animal, time, isTalking, mood);
    drawHat(ctx, animal);
  });
}

function drawBody(ctx, { fur, face, coat, ears, hasBag, hasBeak }, wave) {
  if (ears === "round") line(ctx, "#f0a9b0", 3.5, "M-20 -14 C-48 -6 -56 -30 -44 -42");
  else shape(ctx, fur, "M-18 -30 Q-34 -14 -50 -10 Q-34 0 -14 -8 Z");
  for (const side of SIDES) oval(ctx, hasBeak ? "#f5a83d" : fur, side * 12 + 2, -4, 11, 5.5);
  shape(ctx, coat, "M-18 -60 Q-31 -34 -27 -10 Q0 -2 27 -10 Q31 -34 18 -60 Z");
  shape(ctx, SHADOW, "M-18 -60 Q-31 -34 -27 -10 Q-21 -8 -15 -7 Q-19 -30 -12 -46 Q6 -42 21 -53 L18 -60 Z");
  if (hasBeak) {
    oval(ctx, face, 5, -27, 16, 19);
    line(ctx, fur, 1.8, "M-4 -34 q3 4 6 0 m3 0 q3 4 6 0 M-1 -25 q3 4 6 0 m3 0 q3 4 6 0 M1 -17 q3 4 6 0");
  } else {
    for (const y of [-38, -27, -16]) oval(ctx, colours.paper, 7, y, 2.2);
  }
  if (hasBag) {
    line(ctx, "#6e4330", 4, "M16 -54 L-16 -24");
    box(ctx, "#8d5a3b", -32, -29, 26, 20, 5);
    box(ctx, "#ab744c", -32, -29, 26, 10, 5);
    oval(ctx, colours.lamp, -19, -19, 2.2);
  }
  at(ctx, 20, -46, () => {
    ctx.rotate(wave - 0.35);
    line(ctx, coat, 11, "M0 0 V17");
    if (hasBag) drawLetter(ctx);
    oval(ctx, fur, 0, 22, 6);
  });
}

function drawLetter(ctx) {
  at(ctx, 12, 25, () => {
    ctx.rotate(0.4);
    box(ctx, colours.paper, -13, -9, 26, 18, 2);
    line(ctx, "#cdb48f", 1.2, "M-12 -8 L0 2 L12 -8");
    oval(ctx, "#d93b4f", 0, 2, 3);
  });
}

function drawHead(ctx, { fur, face, ears, hasBeak, hasStripe }) {
  for (const side of SIDES) {
    if (ears === "tufts") {
      shape(ctx, fur, `M${side * 10} -24 Q${side * 24} -30 ${side * 34} -42 Q${side * 36} -22 ${side * 28} -10 Z`);
    } else {
      const [x, y, size] = ears === "round" ? [29, -23, 20] : [27, -18, 9];
      oval(ctx, fur, side * x, y, size);
      oval(ctx, "#f4b3b8", side * x, y, size * 0.64);
    }
  }
  oval(ctx, fur, 0, 0, 33, 28);
  if (hasBeak) for (const side of SIDES) oval(ctx, face, 4 + side * 12, 1, 16, 17);
  else if (hasStripe) shape(ctx, face, "M-2 -28 Q4 -29 9 -27 L11 6 Q24 8 31 9 Q24 28 2 28 Q-22 28 -31 9 Q-14 8 -2 6 Z");
  else oval(ctx, face, 5, 13, 20, 13.5);
}

function drawFace(ctx, { hasBeak, hasStripe }, time, isTalking, mood) {
  const { ink } = colours;
  for (const side of SIDES) {
    const x = 5 + side * 13;
    if (hasStripe) oval(ctx, "#ffffff", x, -2, 6.2, 7);
    if (mood === "happy" || time % 4.1 < 0.13) {
      line(ctx, ink, 2.2, `M${x - 4} 0 q4 -6 8 0`);
    } else {
      oval(ctx, ink, x, -2, hasBeak ? 6.5 : 4, hasBeak ? 7 : 5.2);
      oval(ctx, "#ffffff", x + 1.4, -4, 1.7);
    }
    if (mood === "sad") line(ctx, hasStripe ? "#ffffff" : ink, 2, `M${x + side * 6} -10 l${-side * 9} -4`);
    oval(ctx, "#ff8f9c77", 5 + side * 21, 11, 5, 3.2);
  }
  const gape = isTalking ? Math.abs(Math.sin(time * 9)) * 3 : 0;
  if (hasBeak) return shape(ctx, "#f5a83d", `M0 7 Q5 3 10 7 L5 ${17 + gape} Z`);
  oval(ctx, ink, 6, 8, 4.2, 3);
  if (gape > 1) oval(ctx, "#8a3040", 6, 17, 3.4, gape);
  else line(ctx, ink, 1.5, mood === "sad" ? "M1 19 q5 -4 10 0" : "M0 14 q3 4 6 0 q3 4 6 0");
  if (!hasStripe) line(ctx, "#ffffffb0", 1, "M26 10 l15 -3 M26 14 l14 3 M-16 11 l-17 -3 M-16 15 l-16 3");
}

function drawHat(ctx, { hat }) {
  if (hat === "cap") {
    shape(ctx, "#35509e", "M-17 -21 L-20 -37 Q2 -45 23 -37 L20 -21 Z");
    shape(ctx, "#22326b", "M-18 -24 Q4 -29 21 -24 Q31 -20 31 -16 Q6 -20 -18 -19 Z");
    oval(ctx, colours.lamp, 5, -33, 3.6);
  } else if (hat === "beanie") {
    oval(ctx, colours.paper, 0, -46, 6);
    shape(ctx, "#2f6fb0", "M-23 -20 C-22 -49 22 -49 23 -20 Z");
    line(ctx, "#5b9bd8", 8, "M-22 -19 Q0 -26 22 -19");
  }
}

export function drawMascot(ctx, screen, time) {
  glow(ctx, colours.lamp, 0, -28, 40, 0.5);
  ctx.scale(0.48, 0.48);
  drawAnimal(ctx, "pip", time, { mood: { won: "happy", lost: "sad" }[screen] });
}
