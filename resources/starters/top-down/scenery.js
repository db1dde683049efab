// The cave's floor, rock and crystals, painted once per level.

import { at, box, fade, glow, line, oval, scatter, shape } from "./kit/kit.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { tile } = settings;
const FACE = 20; // how much of a wall's front shows

export function drawCave(stage, { level, width, height }) {
  const { rows, cave } = levels[level];
  stage.still(`cave ${level}`, 0, 0, width, height, (ctx) => {
    const palette = settings.caves[cave];
    const rock = (x, y) => (rows[y]?.[x] ?? "#") === "#";
    const cells = rows.flatMap((row, y) => [...row].map((_, x) => ({ x, y, luck: scatter(x * 7.3 + y * 31.7) })));
    const paintEach = (wanted, paint) => {
      for (const cell of cells.filter(wanted)) at(ctx, cell.x * tile, cell.y * tile, () => paint(cell));
    };

    box(ctx, palette.floor, 0, 0, width, height);
    paintEach(({ x, y }) => !rock(x, y), ({ luck }) => paintFloor(ctx, palette, luck));
    paintRock(ctx, palette, cells, rock);
    paintEach(({ x, y }) => rock(x, y), ({ x, y, luck }) => {
      if (!rock(x, y + 1)) paintWallFront(ctx, palette, luck);
      else if (luck > 0.5) oval(ctx, `${palette.rim}1c`, 10 + luck * 20, 14, 8 * luck, 4 * luck);
    });
  });
}

function paintFloor(ctx, palette, luck) {
  box(ctx, luck > 0.5 ? "#ffffff0d" : "#ffffff06", 1.5, 1.5, tile - 3, tile - 3, 9);
  const [x, y] = [8 + scatter(luck) * 26, 12 + scatter(luck + 1) * 24];
  if (luck < 0.14) {
    line(ctx, "#4fb59a88", 1.6, `M${x} ${y} l-4 -5 M${x} ${y} v-8 M${x} ${y} l4 -5`);
  } else if (luck < 0.3) {
    oval(ctx, `${palette.rim}44`, x, y, 4, 2.6);
    oval(ctx, `${palette.rim}33`, x + 7, y + 3, 2.4, 1.6);
  } else if (luck > 0.9) {
    line(ctx, "#12062433", 1.2, `M${x} ${y} l5 -4 l-1 -5 m1 5 l6 1`);
  }
}

/** All the rock is one outline with rounded outer corners, filled in layers to look raised. */
function paintRock(ctx, palette, cells, rock) {
  function outline(inset, front) {
    const path = new Path2D();
    for (const { x, y } of cells.filter((cell) => rock(cell.x, cell.y))) {
      const [north, east, south, west] = [!rock(x, y - 1), !rock(x + 1, y), !rock(x, y + 1), !rock(x - 1, y)];
      const radii = [north && west, north && east, south && east, south && west].map((open) => (open ? 13 : 0));
      const [left, top] = [west ? inset : -0.5, north ? inset : -0.5];
      const [right, bottom] = [east ? inset : -0.5, south ? inset + front : -0.5];
      path.roundRect(x * tile + left, y * tile + top, tile - left - right, tile - top - bottom, radii);
    }
    return path;
  }
  const layers = [
    ["#12062426", -6, -8],
    ["#12062433", -2, -4],
    [palette.wall, 0, 0],
  ];
  for (const [colour, inset, front] of layers) {
    ctx.fillStyle = colour;
    ctx.fill(outline(inset, front));
  }
  const top = outline(2, FACE);
  Object.assign(ctx, { fillStyle: palette.top, strokeStyle: palette.rim, lineWidth: 5, lineJoin: "round" });
  ctx.stroke(top);
  ctx.fill(top);
}

function paintWallFront(ctx, palette, luck) {
  const top = tile - FACE;
  line(ctx, "#12062440", 1.5, `M${10 + luck * 8} ${top + 3} v7 h14 v7 M7 ${top + 10} h10`);
  if (luck > 0.62) {
    glow(ctx, palette.crystal, tile / 2, tile - 6, 62, 0.55);
    at(ctx, tile / 2, tile + 1, () => paintCrystals(ctx, palette.crystal));
  } else if (luck < 0.25) {
    for (const [x, size] of [[16, 6], [27, 4]]) {
      glow(ctx, "#8fb8ff", x, tile - size, 22, 0.45);
      box(ctx, "#e6dcff", x - 1.2, tile - size, 2.4, size + 2, 1);
      box(ctx, "#9cc8ff", x - size, tile - size * 1.8, size * 2, size, [size, size, 1, 1]);
    }
  }
}

function paintCrystals(ctx, colour) {
  for (const [x, lean, size] of [[-8, -0.5, 0.7], [8, 0.5, 0.8], [0, 0, 1.15]]) {
    at(ctx, x, 0, () => {
      ctx.rotate(lean);
      ctx.scale(size, size);
      shape(ctx, fade(ctx, -26, 0, ["#ffffff", colour, colour]), "M-4 0 L-6 -18 L0 -26 L6 -18 L4 0 Z");
      shape(ctx, "#3c0a5040", "M0 -26 L6 -18 L4 0 H0 Z");
    });
  }
}

/** The cave seen from the side, behind the title and end screens. */
export function drawCavern(stage, level) {
  const { width, height } = stage;
  const palette = settings.caves[levels[level].cave];
  stage.still(`cavern ${level}`, 0, 0, width, height, (ctx) => {
    box(ctx, fade(ctx, 0, height, [palette.top, palette.floor, palette.wall]), 0, 0, width, height);
    for (const [colour, length] of [[`${palette.wall}33`, 130], [palette.floor, 70]]) {
      for (let x = 0; x < width + 30; x += 34) {
        const drop = length * (0.3 + Math.abs(x / width - 0.5) * 1.6) * (0.4 + scatter(x + length) * 0.8);
        shape(ctx, colour, `M${x - 30} 0 Q${x - 8} ${drop * 0.4} ${x} ${drop} Q${x + 8} ${drop * 0.4} ${x + 30} 0 Z`);
      }
    }
    for (const [x, size, colour] of [[0.08, 3.4, palette.crystal], [0.92, 2.8, settings.colours.gem]]) {
      at(ctx, x * width, height * 0.87, () => {
        ctx.scale(size, size);
        glow(ctx, colour, 0, -14, 48, 0.6);
        paintCrystals(ctx, colour);
      });
    }
    const ground = height * 0.85;
    shape(ctx, palette.top, `M0 ${ground} Q${width / 2} ${ground - 18} ${width} ${ground} V${height} H0 Z`);
  });
}
