// The sky, the distant layers and the islands. Still parts are painted once.

import { TAU, at, box, fade, glow, line, oval, scatter, shape, wrap } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours, skies } = settings;
const STRIP = 900; // distant layers repeat at this width
const MARGIN = 50; // room around an island for its tree
const HEADROOM = 115;

export function drawBackdrop(stage, skyName, camera, time) {
  const { ctx, width, height } = stage;
  const sky = skies[skyName];
  stage.still(`sky ${skyName}`, 0, 0, width, height, (brush) => paintSky(brush, sky, width, height));
  for (let i = 0; i < 14; i++) {
    const size = 2.2 + Math.sin(time * 2 + i * 5) * 1.8;
    at(ctx, scatter(i + 300) * width, scatter(i + 400) * height * 0.55, () =>
      shape(ctx, "#fff8e0", `M0 ${-size} Q0 0 ${size} 0 Q0 0 0 ${size} Q0 0 ${-size} 0 Q0 0 0 ${-size}`),
    );
  }

  function layer(name, scroll, top, tall, paint) {
    const span = Math.ceil(STRIP * stage.scale) / stage.scale;
    for (let x = -wrap(scroll, span); x < width; x += span) {
      stage.still(`${name} ${skyName}`, x, top, STRIP, tall, paint);
    }
  }
  if (stage.upright) layer("high peaks", camera.x * 0.04 + 330, height - 339, 340, (brush) => paintHighPeaks(brush, sky));
  layer("peaks", camera.x * 0.08, height - 199, 200, (brush) => paintPeaks(brush, sky));
  layer("isles", camera.x * 0.2, height * 0.42 - camera.y * 0.06, 130, (brush) => paintFarIsles(brush, sky));
  layer("mist", camera.x * 0.3 + time * 4, height - 94, 95, (brush) =>
    paintClouds(brush, sky.clouds, sky.hills, 0),
  );
  layer("clouds", camera.x * 0.5 + time * 9, height - 59, 60, (brush) =>
    paintClouds(brush, sky.hills, sky.air[0], 50),
  );
}

function paintSky(ctx, sky, width, height) {
  box(ctx, fade(ctx, 0, height * 0.92, sky.air), 0, 0, width, height);
  for (let i = 0; i < (width * height) / 2200; i++) {
    const depth = scatter(i + 0.5);
    ctx.globalAlpha = (1 - depth) * 0.8;
    oval(ctx, "#ffffff", scatter(i) * width, depth * height * 0.8, 0.4 + scatter(i + 0.2) * 0.8);
  }
  ctx.globalAlpha = 1;
  at(ctx, width * 0.8, height * 0.26, () => {
    glow(ctx, "#b9b0ff", 0, 0, 190, 0.55);
    oval(ctx, colours.moon, 0, 0, 42);
    for (const [x, y, size] of [[-15, -12, 8], [14, 12, 10], [-10, 20, 4.5], [15, -19, 4]]) {
      oval(ctx, "#f0dbb2", x, y, size);
    }
  });
}

function paintPeaks(ctx, sky) {
  const ridge = "M0 110 L70 55 L115 85 L200 12 L290 100 L350 62 L430 120 L530 35 L585 75 L640 48 L740 115 L820 70 L900 110";
  shape(ctx, fade(ctx, 0, 200, [sky.hills, sky.clouds, sky.air[3]]), `${ridge} V200 H0 Z`);
  for (const [x, y] of [[70, 55], [200, 12], [530, 35], [640, 48], [820, 70]]) {
    shape(ctx, fade(ctx, y, y + 70, ["#ffffff30", "#ffffff00"]), `M${x} ${y} l52 52 l-42 20 l-14 -32 l9 -14 Z`);
  }
}

function paintHighPeaks(ctx, sky) {
  ctx.globalAlpha = 0.55;
  ctx.scale(1, 1.7);
  paintPeaks(ctx, sky);
}

function paintFarIsles(ctx, sky) {
  for (let i = 0; i < 4; i++) {
    at(ctx, 90 + i * 220, 36 + scatter(i + 9) * 50, () => {
      const size = 0.5 + scatter(i + 20) * 0.45;
      ctx.scale(size, size);
      shape(ctx, sky.hills, "M-42 0 Q0 -9 42 0 L28 16 L15 20 L3 42 L-14 23 L-28 17 Z");
      shape(ctx, sky.hills, "M-25 0 L-15 -34 L-5 0 Z M-6 0 L2 -24 L10 0 Z");
    });
  }
}

function paintClouds(ctx, top, bottom, seed) {
  ctx.fillStyle = fade(ctx, 0, 110, [top, bottom]);
  ctx.beginPath();
  for (let i = -1; i <= 21; i++) {
    const radius = 28 + scatter(wrap(i, 20) + seed) * 24;
    ctx.moveTo((i * STRIP) / 20 + radius, 56);
    ctx.arc((i * STRIP) / 20, 56, radius, 0, TAU);
  }
  ctx.rect(0, 56, STRIP, 50);
  ctx.fill();
}

export function drawIsland(stage, island) {
  const { x, y, width, homeX, drifts } = island;
  const key = `island ${homeX} ${y} ${width} ${drifts}`;
  stage.still(key, x - MARGIN, y - HEADROOM, width + MARGIN * 2, HEADROOM + 125, (ctx) => {
    const vary = (n) => scatter(homeX + y + n * 1.37);
    ctx.translate(MARGIN, HEADROOM);
    if (width >= 200) at(ctx, 26 + vary(1) * 20, 0, () => paintTree(ctx));
    paintRock(ctx, width, drifts, vary);
    paintGrass(ctx, width, vary);
  });
}

function paintTree(ctx) {
  line(ctx, "#3a2c5e", 8, "M0 2 Q5 -25 0 -55");
  line(ctx, "#3a2c5e", 4, "M3 -30 Q14 -38 18 -54");
  const leaves = [[-20, -60, 19], [22, -62, 20], [0, -78, 25], [1, -58, 17]];
  for (const [x, y, size] of leaves) oval(ctx, "#49b39c", x + 1.5, y - 2, size);
  for (const [x, y, size] of leaves) oval(ctx, fade(ctx, -104, -40, ["#2c9089", "#1d5470"]), x, y, size);
  for (const [x, y] of [[-22, -62], [-6, -86], [12, -72], [27, -58], [-2, -56]]) {
    glow(ctx, "#8fe9ff", x, y, 8, 0.6);
    oval(ctx, "#d5f8ff", x, y, 1.4);
  }
}

function paintRock(ctx, width, drifts, vary) {
  const depth = Math.min(84, 28 + width * 0.22);
  const count = Math.round(width / 20);
  const edge = Array.from({ length: count - 1 }, (_, i) => {
    const along = (i + 1) / count;
    return [along * width, 14 + Math.sin(along * Math.PI) * depth * (0.6 + vary(i) * 0.4)];
  });
  shape(ctx, fade(ctx, 6, depth + 14, colours.rock), `M-1 6 L2 20 L${edge.join(" L")} L${width - 2} 20 L${width + 1} 6 Z`);
  edge.forEach(([x, y], i) => {
    shape(ctx, i % 2 ? "#ffffff10" : "#0c0a3026", `M${x - 14} 10 L${x} ${y} L${x + 12} 10 Z`);
    if (vary(i + 40) > 0.68) {
      const drop = y + vary(i + 50) * 20;
      line(ctx, "#2f8f7c", 1.6, `M${x} 10 Q${x + 6} ${drop / 2} ${x} ${drop}`);
      for (let leaf = 24; leaf < drop; leaf += 10) oval(ctx, "#43b28e", x + (leaf % 20 > 9 ? 5 : -1), leaf, 3, 1.7, 0.5);
    }
  });
  if (drifts) {
    glow(ctx, "#7fe6ff", width / 2, 40, 42, 0.8);
    shape(ctx, "#c5f6ff", `M${width / 2} 26 l8 13 l-8 17 l-8 -17 Z`);
  }
}

function paintGrass(ctx, width, vary) {
  const green = fade(ctx, -2, 18, colours.grass);
  for (let x = 5; x < width; x += 13) oval(ctx, "#1a174566", x, 14, 9, 5 + vary(x) * 4);
  for (let x = 5; x < width; x += 13) oval(ctx, green, x, 10, 8.5, 4 + vary(x) * 4);
  box(ctx, green, -5, -1, width + 10, 13, 6.5);
  line(ctx, "#c9ffdc", 1.4, `M1 0 H${width - 1}`);
  for (let x = 10; x < width - 6; x += 15) {
    const kind = vary(x + 7);
    if (kind > 0.78) {
      line(ctx, colours.grass[1], 1.3, `M${x} 0 q2 -5 0 -10`);
      oval(ctx, kind > 0.89 ? "#ffc4e4" : "#bfe6ff", x, -11, 3);
      oval(ctx, "#ffffff", x, -11, 1.2);
    } else if (kind > 0.4) {
      shape(ctx, colours.grass[0], `M${x - 4} 0 l-1 -6 l3 4 l2 -8 l2 8 l3 -4 l-1 6 Z`);
    }
  }
}
