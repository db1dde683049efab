// The sea and the floe. Still parts are painted once.

import { at, box, fade, glow, line, oval, scatter, shape, wrap } from "./kit/kit.js";
import { groundAt } from "./board.js";
import { settings } from "./settings.js";

const { colours, tile } = settings;
const MARGIN = 44;
const CLIFF = 15;

export function drawSea(stage, time) {
  const { ctx, width, height } = stage;
  stage.still("sea", 0, 0, width, height, (brush) => {
    box(brush, fade(brush, 0, height, colours.sea), 0, 0, width, height);
    glow(brush, "#3fe0d0", width / 2, height * 0.55, Math.max(width, height) * 0.6, 0.35);
  });

  for (let i = 0; i < 7; i++) {
    const x = wrap(scatter(i + 70) * width + time * (14 + i * 3), width + 80) - 40;
    at(ctx, x, scatter(i + 80) * height + Math.sin(time + i) * 6, () => {
      ctx.rotate(Math.sin(time * 5 + i) * 0.08);
      shape(ctx, "#06304e55", "M16 0 Q4 -11 -9 -2 L-17 -7 V7 L-9 2 Q4 11 16 0 Z");
    });
  }
  for (let i = 0; i < (width * height) / 9000; i++) {
    const swell = Math.sin(time * 1.2 + i * 2);
    ctx.globalAlpha = 0.17 + swell * 0.15;
    line(ctx, colours.foam, 2, `M${scatter(i) * width + swell * 5} ${scatter(i + 0.5) * height} q6 5 12 0 q6 5 12 0`);
  }
  ctx.globalAlpha = 1;
  for (const [x, y, size] of [[0.06, 0.22, 0.8], [0.93, 0.9, 1.1], [0.12, 0.93, 0.6], [0.95, 0.24, 0.55]]) {
    at(ctx, x * width, y * height + Math.sin(time * 1.3 + x * 9) * 2, () => drawIceberg(ctx, size));
  }
}

function drawIceberg(ctx, size) {
  ctx.scale(size, size);
  shape(ctx, `${colours.foam}22`, "M-30 2 L-14 26 L6 32 L30 2 Z");
  oval(ctx, `${colours.foam}44`, 0, 2, 37, 8);
  shape(ctx, colours.snow[0], "M-29 2 L-18 -17 L-10 -13 L2 -36 L17 -16 L29 2 Q0 9 -29 2 Z");
  shape(ctx, colours.cliff[0], "M2 -36 L17 -16 L29 2 Q16 5 3 5.5 L8 -13 Z");
}

export function drawFloe(stage, rows, width, height) {
  stage.still(`floe ${rows}`, -MARGIN, -MARGIN, width + MARGIN * 2, height + MARGIN * 2, (ctx) => {
    const land = (x, y) => groundAt(rows, { x, y }) !== " ";
    const cells = rows
      .flatMap((row, y) => [...row].map((ground, x) => ({ x, y, ground })))
      .filter(({ x, y }) => land(x, y));
    const corners = (x, y, radius) =>
      [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([dx, dy]) => (land(x + dx, y) || land(x, y + dy) ? 0 : radius));
    function fillOutline(colour, grow, drop) {
      ctx.fillStyle = colour;
      ctx.beginPath();
      for (const { x, y } of cells) {
        const size = tile + grow * 2;
        ctx.roundRect(x * tile - grow, y * tile - grow + drop, size, size, corners(x, y, 14 + grow));
      }
      ctx.fill();
    }

    ctx.translate(MARGIN, MARGIN);
    fillOutline("#06304e30", 5, CLIFF + 14);
    fillOutline(`${colours.foam}26`, 11, CLIFF - 2);
    fillOutline(`${colours.foam}99`, 4.5, CLIFF);
    fillOutline(colours.cliff[1], 1, CLIFF);
    fillOutline(colours.cliff[0], 1, CLIFF / 2);
    fillOutline(colours.snow[0], 1, 0);
    for (const cell of cells) at(ctx, cell.x * tile, cell.y * tile, () => paintTile(ctx, cell));
  });
}

function paintTile(ctx, { x, y, ground }) {
  if (ground === "_") {
    box(ctx, colours.cliff[1], 1, 1, tile - 2, tile - 2, 7);
    box(ctx, fade(ctx, 0, tile, [colours.ice, "#b5ecfc"]), 1, 3.5, tile - 2, tile - 4.5, 7);
    line(ctx, "#ffffffb0", 2.4, "M10 25 L24 11 M17 28 L23 22 M33 42 L42 33");
    return;
  }
  if ((x + y) % 2) box(ctx, colours.snow[1], 2, 2, tile - 4, tile - 4, 11);
  const luck = scatter(x * 5.1 + y * 17.3);
  if (luck > 0.55) line(ctx, "#bcd9ee", 1.5, `M${8 + luck * 22} ${12 + scatter(luck) * 28} q4 -3 8 0`);
}
