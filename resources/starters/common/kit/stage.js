// Fits the canvas to the window, and caches pictures that are slow to paint.

import { onRecolour, settings } from "./tweaks.js";

const MOST_PIXELS = 6e6;
const MOST_STILLS = 80;
const USUAL_VIEW = { width: 600, height: 420 };

const stills = new Map();
let canvas = null;
let layout = "";

/**
 * `settings.view` is always in sight, turned on its side on an upright screen, so that things are as large either
 * way up. A window of another shape shows more. `free` is clear of notches, the score bar and the touch controls.
 */
export const stage = { ctx: null, ...USUAL_VIEW, scale: 1, upright: false, free: { x: 0, y: 0, ...USUAL_VIEW }, still };

export function openStage(element) {
  canvas = element;
  stage.ctx = canvas.getContext("2d", { alpha: false });
  onRecolour(() => stills.clear());
  beginFrame();
}

export function beginFrame() {
  const now = [innerWidth, innerHeight, devicePixelRatio, document.body.className].join();
  if (now !== layout) fit();
  layout = now;
  useScreenUnits();
  stage.ctx.fillStyle = settings.theme.shade;
  stage.ctx.fillRect(0, 0, stage.width, stage.height);
}

export function useScreenUnits() {
  stage.ctx.setTransform(stage.scale, 0, 0, stage.scale, 0, 0);
}

function fit() {
  const [cssWidth, cssHeight] = [Math.max(1, innerWidth), Math.max(1, innerHeight)];
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (cssWidth * cssHeight)));
  const [width, height] = [Math.ceil(cssWidth * density), Math.ceil(cssHeight * density)];
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    stills.clear();
  }
  const view = Object.values(settings.view ?? USUAL_VIEW);
  stage.upright = height > width;
  stage.scale = Math.min(Math.max(width, height) / Math.max(...view), Math.min(width, height) / Math.min(...view));
  stage.width = width / stage.scale;
  stage.height = height / stage.scale;

  const box = document.getElementById("free").getBoundingClientRect();
  for (const side of ["x", "y", "width", "height"]) stage.free[side] = Math.max(1, (box[side] * stage.width) / cssWidth);
}

/**
 * Draws a still picture with its top left corner at x, y. `paint(ctx)` runs once for each `key` and size on the
 * screen. It follows `ctx.translate` and the camera, but not rotation.
 */
function still(key, x, y, width, height, paint) {
  const { ctx } = stage;
  const transform = ctx.getTransform();
  const scale = Math.hypot(transform.a, transform.b);
  const [across, down] = [width, height].map((size) => Math.max(1, Math.ceil(size * scale)));
  const id = `${key} ${across} ${down}`;
  if (!stills.has(id)) {
    if (stills.size >= MOST_STILLS) stills.delete(stills.keys().next().value);
    const picture = Object.assign(document.createElement("canvas"), { width: across, height: down });
    const brush = picture.getContext("2d");
    brush.scale(across / width, down / height);
    paint(brush);
    stills.set(id, picture);
  }
  // Copying to whole pixels stays sharp, and is several times faster without a graphics card.
  const corner = transform.transformPoint({ x, y });
  ctx.save();
  ctx.resetTransform();
  ctx.drawImage(stills.get(id), Math.round(corner.x), Math.round(corner.y));
  ctx.restore();
}
