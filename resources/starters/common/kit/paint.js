// One-line canvas shapes.

import { TAU } from "./maths.js";

export function oval(ctx, colour, x, y, radiusX, radiusY = radiusX, angle = 0) {
  ctx.fillStyle = colour;
  ctx.beginPath();
  ctx.ellipse(x, y, radiusX, radiusY, angle, 0, TAU);
  ctx.fill();
}

export function box(ctx, colour, x, y, width, height, radius = 0) {
  ctx.fillStyle = colour;
  ctx.beginPath();
  ctx.roundRect(x, y, width, height, radius);
  ctx.fill();
}

/** Fills an SVG path such as "M0 0 L10 0 L5 8 Z". */
export function shape(ctx, colour, path) {
  ctx.fillStyle = colour;
  ctx.fill(new Path2D(path));
}

/** Strokes an SVG path. */
export function line(ctx, colour, width, path) {
  Object.assign(ctx, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  ctx.stroke(new Path2D(path));
}

/** A top-to-bottom gradient, usable wherever a colour is. */
export function fade(ctx, top, bottom, colours) {
  const gradient = ctx.createLinearGradient(0, top, 0, bottom);
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  return gradient;
}

/** A soft light, in a colour written as #rrggbb. Far cheaper than shadowBlur. */
export function glow(ctx, colour, x, y, radius, strength = 1) {
  const gradient = ctx.createRadialGradient(x, y, 0, x, y, radius);
  gradient.addColorStop(0, `${colour}cc`);
  gradient.addColorStop(0.3, `${colour}55`);
  gradient.addColorStop(0.65, `${colour}14`);
  gradient.addColorStop(1, `${colour}00`);
  ctx.save();
  ctx.globalCompositeOperation = "lighter";
  ctx.globalAlpha *= strength;
  ctx.fillStyle = gradient;
  ctx.fillRect(x - radius, y - radius, radius * 2, radius * 2);
  ctx.restore();
}

/** Runs `paint` with the origin moved to x, y. */
export function at(ctx, x, y, paint) {
  ctx.save();
  ctx.translate(x, y);
  paint();
  ctx.restore();
}
