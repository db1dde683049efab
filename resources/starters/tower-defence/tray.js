// The tray of plants: dragging from it, or tapping a card and then the lawn.

import { at, box, button, camera, drag, oval, panel, text } from "./kit/kit.js";
import { toCell, trayLayout } from "./layout.js";
import { drawPlant, drawSeed } from "./plants.js";
import { isCalm, plant } from "./rules.js";
import { settings } from "./settings.js";

/** Keeps `state.held`, the plant in the hand: null, or { kind, x, y, cell }. `cell` is null over the tray. */
export function useTray(state, { pointer }) {
  const { cards } = trayLayout();
  const dragged = drag(cards);
  const kind = dragged?.thing.kind ?? state.held?.kind;
  if (!kind) return;
  const isOverTray = cards.some(({ x, y, width, height }) => Math.abs(pointer.screen.x - x) < width / 2 && Math.abs(pointer.screen.y - y) < height / 2);
  state.held = { kind, x: pointer.x, y: pointer.y, cell: isOverTray ? null : toCell(pointer) };
  if (!pointer.released || isOverTray) return;
  plant(state, kind, state.held.cell);
  state.held = null;
}

export function drawTray({ ctx }, state, time) {
  const { cards, go } = trayLayout();
  const { held } = state;
  for (const card of cards) drawCard(ctx, card, state, time);
  if (isCalm(state)) button(ctx, state.rest ? `Go! ${Math.ceil(state.rest)}` : "Go!", go.x, go.y, "wave", go);
  else button(ctx, state.isFast ? "Slower" : "Faster", go.x, go.y, "fast", { ...go, colour: "#d8f5c4" });
  if (!held?.cell) return;
  const { x, y } = camera.toScreen(held);
  at(ctx, x, y, () => {
    ctx.scale(camera.zoom * 1.15, camera.zoom * 1.15);
    drawPlant(ctx, held.kind, time);
  });
}

function drawCard(ctx, { kind, x, y, width, height }, { seeds, held }, time) {
  const { cost, label } = settings.plants[kind];
  const { accent, shade } = settings.theme;
  const isHeld = held?.kind === kind;
  panel(ctx, x, y, width, height, { colour: isHeld ? accent : "#fff6dd", edge: shade });
  oval(ctx, `${settings.colours[kind]}33`, x, y - 5, 25);
  at(ctx, x, y + 7, () => {
    ctx.scale(0.82, 0.82);
    drawPlant(ctx, kind, seeds < cost ? 1 : time + x + y);
  });
  text(ctx, label, x, y - height / 2 + 12, { size: 13, colour: shade, outline: "" });
  box(ctx, shade, x - 28, y + height / 2 - 25, 56, 21, 11);
  at(ctx, x - 14, y + height / 2 - 14.5, () => drawSeed(ctx));
  text(ctx, cost, x + 8, y + height / 2 - 14, { size: 15, colour: seeds < cost ? "#ff9c9c" : accent, outline: "" });
  if (seeds < cost) box(ctx, `${shade}30`, x - width / 2, y - height / 2, width, height, 14);
}
