// The places. The origin is the middle of the ground, and each is painted out to the edges of the camera's view.

import { at, box, camera, fade, glow, line, oval, scatter, shape, wrap } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours } = settings;
const HORIZON = -62;
const LIGHTHOUSE = { x: 0, y: -208 }; // its lamp

export function drawPlace(stage, name, time, isLit) {
  const { x, y, width, height } = camera;
  const view = { left: x, top: y, right: x + width, bottom: y + height, width, height };
  stage.still(`${name} ${x} ${y}`, x, y, width, height, (ctx) => {
    ctx.translate(-x, -y);
    paintSky(ctx, view, settings.places[name]);
    painters[name](ctx, view, settings.places[name]);
  });
  if (isLit && name === "lighthouse") drawBeam(stage.ctx, time);
}

/** Calls `paint(x, luck)` about every `gap` units across the view. `luck` is from 0 to 1, and fixed for each place. */
function across({ left, right }, gap, paint) {
  for (let i = Math.floor(left / gap) - 1; i <= right / gap + 1; i++) paint(i * gap, scatter(i + gap));
}

function paintSky(ctx, { left, top, width }, { sky }) {
  box(ctx, fade(ctx, top, HORIZON, sky), left, top, width, -top);
  for (let i = 0; i < (width * -top) / 1100; i++) {
    const depth = scatter(i + 0.5);
    ctx.globalAlpha = (1 - depth) * 0.9;
    oval(ctx, "#ffffff", left + scatter(i) * width, top * (1 - depth * 0.7), 0.4 + scatter(i + 0.2));
  }
  ctx.globalAlpha = 1;
}

function paintMoon(ctx, x, y) {
  glow(ctx, "#a9c4ff", x, y, 130, 0.5);
  oval(ctx, colours.moon, x, y, 26);
  for (const [dx, dy, size] of [[-9, -7, 5], [9, 8, 6], [-6, 13, 3]]) oval(ctx, "#ecd9ae", x + dx, y + dy, size);
}

function paintClouds(ctx, view, colour) {
  for (let y = HORIZON - 70; y > view.top + 30; y -= 62) {
    across(view, 230, (x, luck) => {
      const start = x + scatter(y + luck) * 200;
      box(ctx, colour, start, y + luck * 30, 110, 13, 7);
      box(ctx, colour, start + 28, y + luck * 30 - 11, 56, 11, [9, 9, 0, 0]);
    });
  }
}

function paintSea(ctx, view, shades, gleam) {
  box(ctx, fade(ctx, HORIZON, 0, shades), view.left, HORIZON, view.width, -HORIZON);
  for (let y = HORIZON + 5; y < -10; y += 7) across(view, 70, (x, luck) => box(ctx, gleam, x + scatter(luck + y) * 70, y, 8 + luck * 22, 1.4, 1));
}

function paintMeadow(ctx, view, { ground, near }) {
  const { left, right, bottom } = view;
  shape(ctx, fade(ctx, -30, Math.max(120, bottom), ground), `M${left} -14 Q0 -40 ${right} -14 V${bottom} H${left} Z`);
  for (let y = -8; y < bottom; y += 22) {
    across(view, 46, (x, luck) => {
      const [a, b] = [x + scatter(luck + y) * 46, y + luck * 14];
      if (scatter(a) > 0.8) oval(ctx, "#dfe6ffaa", a, b - 8, 2.2);
      shape(ctx, `${near}88`, `M${a - 5} ${b} l-2 -8 l5 5 l2 -9 l2 9 l5 -5 l-2 8 Z`);
    });
  }
}

function paintLamp(ctx, x, y) {
  glow(ctx, colours.lamp, x, y, 62, 0.8);
  box(ctx, colours.lamp, x - 6, y - 8, 12, 16, 3);
  shape(ctx, colours.ink, `M${x - 9} ${y - 7} l9 -8 l9 8 Z m2 14 h14 v3 h-14 Z`);
}

const painters = {
  harbour(ctx, view, { far, near, ground }) {
    const { left, width, bottom } = view;
    glow(ctx, "#ff9a5c", 0, HORIZON, 190, 0.6);
    oval(ctx, "#ffe9b8", 0, HORIZON - 6, 38);
    paintClouds(ctx, view, "#ffc4c433");
    across(view, 150, (x, luck) => Math.abs(x) > 100 && oval(ctx, far, x * 1.3, HORIZON, 125, 45 + luck * 50));
    paintSea(ctx, view, ["#d9808f", "#4a3f8f"], "#ffe0b888");
    across(view, 44, (x, luck) => {
      if (Math.abs(x) < 120) return;
      const top = HORIZON - 22 - luck * 44;
      box(ctx, ["#7d4f86", "#53519a", "#96567a"][Math.floor(luck * 30) % 3], x - 20, top, 40, HORIZON + 16 - top);
      shape(ctx, near, `M${x - 25} ${top + 1} l25 -22 l25 22 Z M${x + 9} ${top - 8} v-14 h6 v20 Z M${x - 23} ${HORIZON + 14} h46 v7 h-46 Z`);
      for (let y = top + 8; y < HORIZON + 2; y += 19) for (const dx of [-12, 4]) box(ctx, scatter(x + y + dx) > 0.35 ? colours.lamp : near, x + dx, y, 8, 10, [4, 4, 0, 0]);
    });
    shape(ctx, near, "M-8 -52 h40 l-7 8 h-27 Z M11 -54 v-34 l18 34 Z M8 -54 v-26 l-13 26 Z");
    box(ctx, fade(ctx, -18, Math.max(120, bottom), ground), left, -18, width, bottom + 18);
    box(ctx, "#ffc48a66", left, -18, width, 2);
    for (let y = -6, tall = 14; y < bottom; y += tall, tall *= 1.16) {
      box(ctx, "#1d183855", left, y, width, 1.5);
      across(view, 130, (x) => box(ctx, "#1d183844", x + scatter(y) * 130, y, 1.5, tall));
    }
    across(view, 300, (x) => {
      line(ctx, colours.ink, 5, `M${x + 150} -14 V-150`);
      line(ctx, colours.ink, 1.2, `M${x + 150} -150 q150 36 300 0`);
      for (let i = 1; i < 12; i++) {
        const [a, b] = [x + 150 + i * 25, -150 + 72 * (i / 12) * (1 - i / 12)];
        shape(ctx, ["#ff8f9c", "#ffcf70", "#7fd6d0"][i % 3], `M${a - 6} ${b} h12 l-6 13 Z`);
      }
      paintLamp(ctx, x + 150, -160);
    });
  },

  wood(ctx, view, place) {
    const { top } = view;
    paintMoon(ctx, 10, Math.max(top * 0.62, -260) - 14);
    box(ctx, place.far, view.left, -76, view.width, 70);
    across(view, 38, (x, luck) => shape(ctx, place.far, `M${x - 40} -10 l20 -44 h-8 L${x - 11} ${-85 - luck * 30} h-7 L${x} ${-120 - luck * 50} L${x + 18} ${-85 - luck * 30} h-7 L${x + 28} -54 h-8 l20 44 Z`));
    across(view, 105, (x, luck) => {
      if (Math.abs(x) < 100) return;
      const foot = x * 1.25 + luck * 20;
      shape(ctx, place.near, `M${foot - 24} -10 Q${foot - 8} -40 ${foot - 10} ${top} h20 Q${foot + 8} -40 ${foot + 24} -10 Z`);
      line(ctx, place.near, 6, `M${foot} ${-130 - luck * 40} q${-Math.sign(x) * 24} -24 ${-Math.sign(x) * 50} -22`);
      line(ctx, colours.ink, 1, `M${foot - Math.sign(x) * 42} ${-152 - luck * 40} v12`);
      paintLamp(ctx, foot - Math.sign(x) * 42, -128 - luck * 40);
    });
    for (const [colour, drop] of [["#17506099", 0.26], ["#0d2b42", 0.14]]) {
      across(view, 52, (x, luck) => oval(ctx, colour, x, top, 48, -top * drop * (0.6 + luck * 0.5 + Math.abs(x) / 400)));
    }
    paintMeadow(ctx, view, place);
    across(view, 64, (x, luck) => {
      const [a, y, size] = [x + luck * 30, -18 + luck * 6, 6 + luck * 7];
      glow(ctx, "#6fe8ff", a, y - size, size * 3.5, 0.6);
      box(ctx, "#d8f6f0", a - 2, y - size, 4, size, 2);
      shape(ctx, "#7fe6ff", `M${a - size} ${y - size} a${size} ${size * 0.8} 0 0 1 ${size * 2} 0 Z`);
    });
  },

  lighthouse(ctx, view, place) {
    paintMoon(ctx, -125, Math.max(view.top * 0.72, -320));
    paintClouds(ctx, view, "#aab4ff22");
    across(view, 260, (x, luck) => oval(ctx, place.far, x + 190, HORIZON, 90, 16 + luck * 22));
    paintSea(ctx, view, ["#4a5cb8", place.near], "#cfd8ff77");
    at(ctx, LIGHTHOUSE.x, LIGHTHOUSE.y, () => {
      shape(ctx, "#dcdcf5", "M-19 18 H19 L31 186 H-31 Z");
      shape(ctx, "#c9485f", "M-21 46 H21 L23 76 H-23 Z M-25.3 106 H25.3 L27.5 136 H-27.5 Z");
      shape(ctx, "#1d183840", "M7 18 H19 L31 186 H12 Z");
      box(ctx, "#56609e", -14, -13, 28, 28, 3);
      line(ctx, colours.ink, 2, "M-14 -13 V14 M0 -13 V14 M14 -13 V14 M-25 18 V6 H25 V18");
      shape(ctx, "#c9485f", "M-20 -12 Q-14 -30 0 -32 Q14 -30 20 -12 Z");
      box(ctx, colours.ink, -27, 15, 54, 6, 3);
      box(ctx, colours.lamp, -4, 84, 8, 13, [4, 4, 0, 0]);
      box(ctx, colours.ink, -9, 154, 18, 32, [9, 9, 0, 0]);
    });
    paintMeadow(ctx, view, place);
  },
};

function drawBeam(ctx, time) {
  at(ctx, LIGHTHOUSE.x, LIGHTHOUSE.y, () => {
    const reach = Math.cos(time * 0.8) * 700;
    for (const spread of [0.07, 0.13].map((part) => 10 + Math.abs(reach) * part)) shape(ctx, `${colours.lamp}30`, `M0 0 L${reach} ${-spread} V${spread} Z L${-reach} ${-spread} V${spread} Z`);
    box(ctx, "#fff6d8", -12, -11, 24, 24, 4);
    glow(ctx, colours.lamp, 0, 0, 110);
  });
}

export function drawWeather(ctx, time) {
  const { weather } = settings;
  const [count, fall] = { fireflies: [14, -6], snow: [60, 34], rain: [60, 420] }[weather] ?? [0];
  for (let i = 0; i < count; i++) {
    const x = camera.x + scatter(i) * camera.width + (weather === "rain" ? 0 : Math.sin(time * 0.7 + i) * 16);
    const y = camera.y + wrap(scatter(i + 0.5) * camera.height + time * fall * (0.7 + scatter(i + 0.2)), camera.height);
    if (weather === "rain") box(ctx, "#cfe2ff66", x, y, 1.2, 14);
    else oval(ctx, "#fffbeacc", x, y, 1.2 + scatter(i + 0.2));
    if (weather === "fireflies") oval(ctx, `${colours.lamp}30`, x, y, 4.5 + Math.sin(time * 2 + i) * 2);
  }
}
