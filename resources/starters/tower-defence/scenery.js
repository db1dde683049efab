// The garden, painted once for each level, from edge to edge of the screen.

import { at, box, camera, distance, fade, findCells, line, oval, scatter, shape } from "./kit/kit.js";
import { boardSize, toWorld } from "./layout.js";
import { levels } from "./levels.js";
import { settings } from "./settings.js";

const { colours, tile } = settings;
const season = () => settings.seasons[settings.season];

export function drawGarden(stage, { level, route }) {
  const { rows } = levels[level];
  const { x, y, width, height } = camera;
  stage.still(`garden ${level} ${x} ${y}`, x, y, width, height, (ctx) => {
    const size = boardSize(rows);
    const each = (symbol) => findCells(rows, symbol).map(toWorld);
    paintGrass(ctx, width, height);
    ctx.translate(-x, -y);
    for (const cell of findCells(rows, ".")) {
      const spot = toWorld(cell);
      box(ctx, (cell.x + cell.y) % 2 ? "#ffffff24" : "#1f6f4712", spot.x - tile / 2 + 1.5, spot.y - tile / 2 + 1.5, tile - 3, tile - 3, 11);
    }
    paintPond(ctx, each("~"));
    for (const spot of each("=")) oval(ctx, colours.path, spot.x, spot.y, 17, 15);
    paintPath(ctx, route.map(toWorld));
    for (const spot of each("N")) at(ctx, spot.x, spot.y, () => paintNest(ctx));
    for (const spot of each("C")) at(ctx, spot.x, spot.y + 4, () => paintCloth(ctx));
    for (const spot of each("#")) paintBush(ctx, spot.x, spot.y + 4, 0.82);
    paintHedge(ctx, camera, (spot) => spot.x < -30 || spot.y < -28 || spot.x > size.x + 30 || spot.y > size.y + 38);
  });
}

export function drawClearing(stage, trail) {
  const { width, height } = stage;
  stage.still("clearing", 0, 0, width, height, (ctx) => {
    paintGrass(ctx, width, height);
    paintPath(ctx, Array.from({ length: 41 }, (_, i) => trail((i / 40) * (width + 80) - 40)));
    const isOutside = ({ x, y }) => Math.hypot(x / width - 0.5, y / height - 0.52) > 0.53 && Math.abs(y - trail(x).y + 8) > 44;
    paintHedge(ctx, { x: 0, y: 0, width, height }, isOutside);
  });
}

function paintGrass(ctx, width, height) {
  const { grass, leaves, flowers } = season();
  box(ctx, fade(ctx, 0, height, grass), 0, 0, width, height);
  for (let i = 0; i < (width * height) / 1700; i++) {
    const [x, y] = [scatter(i) * width, scatter(i + 0.5) * height];
    if (i % 5) line(ctx, `${leaves[1]}55`, 1.5, `M${x - 3} ${y} l-2 -4 M${x} ${y} v-6 M${x + 3} ${y} l2 -4`);
    else paintFlower(ctx, flowers[i % 3], x, y, 2);
  }
}

function paintFlower(ctx, colour, x, y, size) {
  for (let i = 0; i < 5; i++) oval(ctx, colour, x + Math.cos(i * 1.257) * size * 1.2, y + Math.sin(i * 1.257) * size * 1.2, size);
  oval(ctx, "#ffb52e", x, y, size * 0.75);
}

function paintPath(ctx, spots) {
  const path = `M${spots.map(({ x, y }) => `${x} ${y}`).join(" L")}`;
  line(ctx, `${season().leaves[1]}55`, 48, path);
  line(ctx, "#c79f62", 42, path);
  at(ctx, 0, 2, () => line(ctx, colours.path, 37, path));
  spots.forEach(({ x, y }, i) => {
    for (const n of [i, i + 0.3]) oval(ctx, "#c79f6277", x + scatter(n) * 26 - 13, y + scatter(n + 9) * 24 - 10, 1.5 + scatter(n + 4) * 2, 1.6);
  });
}

function paintPond(ctx, spots) {
  const joins = spots.flatMap((a) => spots.filter((b) => distance(a, b) < tile * 1.5).map((b) => `M${a.x} ${a.y} L${b.x + 0.1} ${b.y}`)).join(" ");
  line(ctx, "#e6f3c4", tile - 1, joins);
  line(ctx, "#2f93c4", tile - 8, joins);
  at(ctx, 0, 2, () => line(ctx, colours.water, tile - 12, joins));
  spots.forEach(({ x, y }, i) => {
    if (i % 3) return line(ctx, "#ffffff99", 2, `M${x - 10} ${y} q5 4 10 0 q5 4 10 0`);
    shape(ctx, "#3fae5c", `M${x + 3} ${y + 4} l11 -4 a12 9.5 0 1 0 0 7 Z`);
    paintFlower(ctx, "#ffc4dc", x, y, 3);
  });
}

function paintNest(ctx) {
  oval(ctx, "#00000026", 0, 15, 29, 10);
  shape(ctx, fade(ctx, -24, 20, ["#c08a55", "#8a5833"]), "M-28 14 Q-20 -24 0 -24 Q20 -24 28 14 Q0 26 -28 14");
  shape(ctx, colours.ink, "M-12 16 Q-13 -7 0 -7 Q13 -7 12 16 Q0 20 -12 16");
  for (const [x, y] of [[-16, -2], [8, -15], [18, 4], [-6, -16]]) oval(ctx, "#e0b27c", x, y, 2.4, 1.7);
}

function paintCloth(ctx) {
  ctx.rotate(-0.12);
  box(ctx, "#00000026", -30, -24, 60, 55, 5);
  box(ctx, "#fffaf2", -30, -27, 60, 54, 5);
  for (let i = 0; i < 4; i++) {
    box(ctx, `${colours.cloth}88`, -26 + i * 15, -27, 7.5, 54);
    box(ctx, `${colours.cloth}88`, -30, -23.5 + i * 13.5, 60, 6.7);
  }
}

function paintBush(ctx, x, y, size) {
  const { leaves, flowers } = season();
  const lobes = [[-15, 2, 16], [15, 3, 15], [0, -9, 19], [0, 7, 15]];
  const luck = scatter(x + y * 3);
  at(ctx, x, y, () => {
    ctx.scale(size, size);
    oval(ctx, "#0b3a2a33", 2, 15, 32, 13);
    for (const [dx, dy, radius] of lobes) oval(ctx, leaves[2], dx, dy + 1, radius + 1.5);
    for (const [dx, dy, radius] of lobes) oval(ctx, leaves[1], dx, dy - 2, radius - 1);
    for (const [dx, dy, radius] of lobes.slice(0, 3)) oval(ctx, leaves[0], dx - 2, dy - 8, radius * 0.62, radius * 0.45);
    if (luck > 0.55) for (const [dx, dy] of [[-14, 2], [5, -12], [12, 7]]) paintFlower(ctx, flowers[Math.floor(luck * 50) % 3], dx, dy, 2.3);
  });
}

/** Fills the part of `area` for which `isOutside(spot)` holds with bushes. */
function paintHedge(ctx, area, isOutside) {
  for (let y = area.y - 10; y < area.y + area.height + 30; y += 30) {
    for (let x = area.x - 20; x < area.x + area.width + 40; x += 46) {
      const spot = { x: x + scatter(x + y) * 30, y: y + scatter(x * 2 + y) * 12 };
      if (isOutside(spot)) paintBush(ctx, spot.x, spot.y, 0.85 + scatter(x - y) * 0.35);
    }
  }
}
