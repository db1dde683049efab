// Words, panels, buttons and bars on the canvas, in the game's font and theme. Each has its middle at x, y.

import { fetchFile, reportUnused } from "./files.js";
import { clamp } from "./maths.js";
import { box, fade } from "./paint.js";
import { addButton, heldButton } from "./pointer.js";
import { stage } from "./stage.js";
import { settings } from "./tweaks.js";

const FONTS = '"Game", ui-rounded, "Nunito", "Inter", "Segoe UI", system-ui, sans-serif'; // As in style.css.

export function loadFonts() {
  const files = Object.entries({ Game: settings.font, "Game title": settings.titleFont }).filter(([, path]) => path);
  async function add(family, path) {
    // One file stands for every weight, so that the browser does not smear it bolder.
    const face = new FontFace(family, await (await fetchFile(path)).arrayBuffer(), { weight: "100 900" });
    document.fonts.add(await face.load());
  }
  return Promise.all(files.map(([family, path]) => add(family, path).catch(reportUnused(path))));
}

/** With a `width`, the words wrap. `outline` is a colour, or "" for none. */
export function text(ctx, words, x, y, { size = 18, colour = "#ffffff", align = "center", width, outline = settings.theme.shade } = {}) {
  ctx.save();
  Object.assign(ctx, { font: `800 ${size}px ${FONTS}`, textAlign: align, textBaseline: "middle", fillStyle: colour });
  const lines = String(words).split("\n").flatMap((line) => (width ? wrapWords(ctx, line, width) : [line]));
  lines.forEach((line, i) => {
    const middle = y + (i - (lines.length - 1) / 2) * size * 1.25;
    if (outline) {
      Object.assign(ctx, { strokeStyle: outline, lineWidth: size / 4.5, lineJoin: "round" });
      ctx.strokeText(line, x, middle);
    }
    ctx.fillText(line, x, middle);
  });
  ctx.restore();
}

function wrapWords(ctx, words, width) {
  const lines = [];
  for (const word of words.split(" ")) {
    if (lines.length && ctx.measureText(`${lines.at(-1)} ${word}`).width <= width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

export function panel(ctx, x, y, width, height, { colour = settings.theme.shade, edge = "#ffffff38", radius = 14 } = {}) {
  const [left, top] = [x - width / 2, y - height / 2];
  box(ctx, "#00000045", left, top + 4, width, height, radius);
  box(ctx, colour, left, top, width, height, radius);
  box(ctx, fade(ctx, top, top + height, ["#ffffff2b", "#ffffff00"]), left, top, width, height, radius);
  Object.assign(ctx, { strokeStyle: edge, lineWidth: 2 });
  ctx.stroke();
}

/** Pressing it gives `action` in `controls`, as a key would. */
export function button(ctx, label, x, y, action, { width = 150, height = 48, colour = settings.theme.accent, disabled = false } = {}) {
  const transform = ctx.getTransform();
  const [middle, zoom] = [transform.transformPoint({ x, y }), transform.a / stage.scale];
  const area = { x: middle.x / stage.scale, y: middle.y / stage.scale, width: width * zoom, height: height * zoom };
  addButton({ ...area, action: disabled ? null : action });
  const sunk = heldButton === action ? 3 : 0;
  const [left, top, radius] = [x - width / 2, y - height / 2, Math.min(16, height / 2)];
  const face = disabled ? "#8d90a0" : colour;
  ctx.save();
  box(ctx, face, left, top + 4, width, height - 4, radius);
  box(ctx, "#00000059", left, top + 4, width, height - 4, radius);
  box(ctx, face, left, top + sunk, width, height - 5, radius);
  box(ctx, fade(ctx, top, y + 8, ["#ffffff66", "#ffffff00"]), left, top + sunk, width, height - 5, radius);
  if (disabled) ctx.globalAlpha *= 0.6;
  const size = Math.min(height * 0.4, (width - 16) / (String(label).length * 0.64));
  text(ctx, label, x, y - 2 + sunk, { size, colour: settings.theme.shade, outline: "" });
  ctx.restore();
}

/** `part` is from 0 to 1. */
export function bar(ctx, x, y, width, height, part, colour = settings.theme.accent) {
  const [left, top] = [x - width / 2, y - height / 2];
  box(ctx, settings.theme.shade, left - 1.5, top - 1.5, width + 3, height + 3, height);
  box(ctx, "#ffffff30", left, top, width, height, height / 2);
  if (part > 0) box(ctx, colour, left, top, width * clamp(part, 0, 1), height, height / 2);
}
