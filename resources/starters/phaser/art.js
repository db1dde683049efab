// Every picture, painted around the origin. scenes/boot.js makes a texture of each.

import { at, box, fade, glow, heroPicture, line, oval, shape } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;
const { ink, white } = colours;
const SIDES = [-1, 1];

/** Textures have this many pixels for each game unit, so they stay sharp in a large window. */
export const DETAIL = 2;

/** "#rrggbb" as the number that Phaser takes. */
export const tintOf = (colour) => parseInt(colour.slice(1), 16);

/** `size` is the width and the height in game units. An alien's picture has its kind's name. */
export const pictures = {
  cat: { size: 84, paint: (ctx) => paintCat(ctx) },
  jelly: { size: 56, paint: (ctx) => paintJelly(ctx, colours.jelly) },
  gift: {
    size: 76,
    paint(ctx) {
      glow(ctx, colours.gift, 0, 0, 38, 0.7);
      paintJelly(ctx, colours.gift);
      shape(ctx, colours.orb, "M0 -19 L-11 -27 V-15 Z M0 -19 L11 -27 V-15 Z");
    },
  },
  eye: {
    size: 60,
    paint(ctx) {
      line(ctx, colours.eye, 3, "M-9 -14 L-15 -23 M9 -14 L15 -23 M-10 14 L-14 22 M10 14 L14 22 M0 16 V24");
      for (const side of SIDES) oval(ctx, white, side * 15, -23, 3.2);
      oval(ctx, colours.eye, 0, 0, 20, 18);
      oval(ctx, white, 0, 0, 11.5);
      oval(ctx, ink, 0, 3, 6);
      oval(ctx, white, -2, 1, 2);
      shape(ctx, colours.eye, "M-13 -13 H13 V-8 L0 -4 L-13 -8 Z");
    },
  },
  bat: {
    size: 64,
    paint(ctx) {
      shape(ctx, colours.trim, "M0 -2 L-20 -16 Q-32 -6 -29 11 Q-22 3 -18 11 Q-12 5 0 10 Q12 5 18 11 Q22 3 29 11 Q32 -6 20 -16 Z");
      shape(ctx, colours.bat, "M-13 -4 L-12 -23 L-2 -12 H2 L12 -23 L13 -4 Z");
      oval(ctx, colours.bat, 0, 1, 15);
      paintEyes(ctx, 6, -1, 4.4);
      shape(ctx, white, "M-6 7 H-1 L-3.5 13 Z M6 7 H1 L3.5 13 Z");
    },
  },
  king: {
    size: 170,
    paint(ctx) {
      ctx.scale(2.8, 2.8);
      paintJelly(ctx, colours.king);
      line(ctx, ink, 1.6, "M-13 -11 L-3 -7.5 M13 -11 L3 -7.5");
      shape(ctx, colours.gift, "M-10 -16 L-13 -28 L-5 -23 L0 -30 L5 -23 L13 -28 L10 -16 Z");
      oval(ctx, colours.orb, 0, -20, 2);
    },
  },
  laser: {
    size: 40,
    paint(ctx) {
      glow(ctx, colours.laser, 0, 0, 20);
      box(ctx, colours.laser, -3.5, -13, 7, 26, 4);
      box(ctx, white, -1.5, -11, 3, 18, 2);
    },
  },
  orb: {
    size: 48,
    paint(ctx) {
      glow(ctx, colours.orb, 0, 0, 24);
      oval(ctx, colours.orb, 0, 0, 9);
      oval(ctx, white, 0, 0, 4.5);
    },
  },
  fish: {
    size: 64,
    paint(ctx) {
      glow(ctx, colours.gift, 0, 0, 32);
      shape(ctx, colours.fur, "M6 0 L21 -10 L18 0 L21 10 Z");
      oval(ctx, colours.gift, -3, 0, 15, 10);
      oval(ctx, ink, -10, -2, 2.2);
    },
  },
  spark: { size: 12, paint: (ctx) => oval(ctx, "#ffffff", 0, 0, 5) },
  planet: {
    size: 380,
    paint(ctx) {
      ctx.rotate(-0.35);
      line(ctx, colours.ring, 14, "M-175 0 A175 42 0 0 1 175 0");
      oval(ctx, fade(ctx, -100, 100, colours.planet), 0, 0, 100);
      line(ctx, "#ffffff12", 12, "M-68 -60 Q0 -42 68 -60 M-88 -24 Q0 -2 88 -24");
      line(ctx, colours.ring, 14, "M-175 0 A175 42 0 0 0 175 0");
    },
  },
};

export function paintCat(ctx, isDizzy = false) {
  if (heroPicture(ctx, 54, { feet: false })) return;
  oval(ctx, `${colours.laser}38`, 0, -8, 27, 28);
  shape(ctx, colours.fur, "M-17 -10 L-16 -30 L-4 -20 H4 L16 -30 L17 -10 Z");
  shape(ctx, colours.eye, "M-14 -18 L-14 -25 L-8 -20 Z M14 -18 L14 -25 L8 -20 Z");
  oval(ctx, colours.fur, 0, -7, 19, 15.5);
  line(ctx, colours.stripe, 2, "M0 -21 V-16 M-5 -20 V-17 M5 -20 V-17");
  oval(ctx, white, 0, -1, 8, 5.5);
  for (const side of SIDES) {
    at(ctx, side * 8, -9, () => {
      if (isDizzy) return line(ctx, ink, 1.6, "M-2.5 -2.5 L2.5 2.5 M2.5 -2.5 L-2.5 2.5");
      oval(ctx, ink, 0, 0, 2.8, 3.6);
      oval(ctx, white, -0.8, -1.3, 1.1);
    });
  }
  line(ctx, ink, 1.1, "M-4 -2 Q-2 1 0 -3 Q2 1 4 -2");
  oval(ctx, colours.orb, 0, -4.2, 2, 1.4);
  line(ctx, "#ffffff90", 2, "M-23 -15 Q-22 -22 -19 -25");
  oval(ctx, colours.trim, 0, 19, 20, 8);
  oval(ctx, fade(ctx, 4, 30, [colours.hull, colours.hull, colours.trim]), 0, 13, 36, 9.5);
  for (const x of [-21, 0, 21]) oval(ctx, colours.orb, x, x ? 14 : 16, 3);
  for (const side of SIDES) oval(ctx, colours.fur, side * 11, 5, 4.5, 3.5);
}

function paintJelly(ctx, colour) {
  line(ctx, `${colour}b0`, 4.5, "M-13 8 Q-18 15 -14 20 M-4.5 8 Q-8 16 -4.5 22 M4.5 8 Q8 16 4.5 22 M13 8 Q18 15 14 20");
  shape(ctx, colour, "M-21 5 C-23 -27 23 -27 21 5 Q21 12 13 12 H-13 Q-21 12 -21 5 Z");
  oval(ctx, "#ffffff70", -9, -13, 5, 2.4, -0.5);
  paintEyes(ctx, 7.5, -2, 5);
  oval(ctx, ink, 0, 7, 2.6, 1.8);
}

function paintEyes(ctx, apart, y, radius) {
  for (const side of SIDES) {
    oval(ctx, white, side * apart, y, radius);
    oval(ctx, ink, side * (apart - 0.6), y + 1.2, radius * 0.55);
  }
}
