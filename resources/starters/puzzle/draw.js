// One frame. The rules jump from tile to tile; here things glide after them.

import { approach, at, camera, distance, findCells, oval } from "./kit/kit.js";
import { DIRECTIONS, groundAt } from "./board.js";
import { shownRows, turn } from "./layout.js";
import { levels } from "./levels.js";
import { drawPenguin } from "./penguin.js";
import { drawBridge, drawCrate, drawRock, drawStar } from "./props.js";
import { drawFloe, drawSea } from "./scenery.js";
import { settings } from "./settings.js";

const { tile } = settings;
const MOODS = { solved: "happy", failed: "sad" };

let shown = { history: null }; // where the pieces appear to be

export function draw(stage, state, time, dt) {
  const { ctx } = stage;
  const { board } = state;
  const { rows } = levels[state.level];
  const { x: width, y: height } = turn(state, { x: rows[0].length * tile, y: rows.length * tile });
  glide(state, dt);

  drawSea(stage, time);
  camera.fit(width, height + 20, { margin: 14, most: 1.6 });
  drawFloe(stage, shownRows(state), width, height);

  function onTile(cell, paint) {
    const { x, y } = turn(state, cell);
    at(ctx, (x + 0.5) * tile, (y + 0.5) * tile, paint);
  }
  for (const star of findCells(rows, "*")) onTile(star, () => drawStar(ctx, time));

  const pieces = findCells(rows, "#").map((spot) => ({ spot, paint: () => drawRock(ctx) }));
  board.crates.forEach((crate, i) => {
    const spot = shown.crates[i];
    const arrived = distance(spot, crate) < 0.2;
    if (crate.sunk && arrived) onTile(spot, () => drawBridge(ctx, time));
    else pieces.push({ spot, paint: () => drawCrate(ctx, arrived && groundAt(rows, crate) === "*") });
  });
  pieces.push({ spot: shown.penguin, paint: () => drawPlayer(ctx, state, time) });
  pieces.sort((a, b) => turn(state, a.spot).y - turn(state, b.spot).y);
  for (const { spot, paint } of pieces) onTile(spot, paint);
}

export function drawCover(stage, _, time) {
  drawSea(stage, time);
}

function glide({ board, history }, dt) {
  if (shown.history !== history) shown = { history, ...structuredClone(board) };
  function follow(spot, target) {
    const step = (settings.glide + distance(spot, target) * 7) * dt;
    spot.x = approach(spot.x, target.x, step);
    spot.y = approach(spot.y, target.y, step);
  }
  follow(shown.penguin, board.penguin);
  board.crates.forEach((crate, i) => follow(shown.crates[i], crate));
}

function drawPlayer(ctx, state, time) {
  const { board, facing, outcome } = state;
  ctx.translate(0, 16);
  oval(ctx, "#1d4f7a33", 1, 0, 19, 7);
  drawPenguin(ctx, time, {
    look: outcome || !state.history.length ? DIRECTIONS.down : turn(state, DIRECTIONS[facing]),
    walking: distance(shown.penguin, board.penguin) > 0.01,
    mood: MOODS[outcome],
  });
}
