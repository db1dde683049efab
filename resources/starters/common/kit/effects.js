// Sparks, rings, floating words, screen shake and tweens. They stand still in a pause, and end with the level.

import { TAU } from "./maths.js";
import { oval } from "./paint.js";
import { text } from "./widgets.js";

const EASINGS = {
  linear: (t) => t,
  in: (t) => t ** 3,
  out: (t) => 1 - (1 - t) ** 3,
  smooth: (t) => t * t * (3 - 2 * t),
  back: (t) => 1 + 2.7 * (t - 1) ** 3 + 1.7 * (t - 1) ** 2,
  bounce: (t) => 1 - Math.abs(Math.cos(t * t * 2.5 * Math.PI)) * (1 - t) ** 1.5,
};

let particles = [];
let tweens = [];
let shaking = 0;

function add(particle) {
  particles.push({ vx: 0, vy: 0, gravity: 0, age: 0, ...particle });
}

/** `colour` may be a list. */
export function burst({ x, y }, colour, { count = 12, speed = 150, size = 3, gravity = 160 } = {}) {
  for (let i = 0; i < count; i++) {
    const angle = Math.random() * TAU;
    const pace = speed * (0.3 + Math.random() * 0.7);
    const [vx, vy] = [Math.cos(angle) * pace, Math.sin(angle) * pace];
    add({ x, y, vx, vy, colour: [colour].flat()[i % [colour].flat().length], size, gravity, life: 0.35 + Math.random() * 0.4, draw: drawSpark });
  }
}

export function ring({ x, y }, colour, size = 34) {
  add({ x, y, colour, size, life: 0.4, draw: drawRing });
}

export function floatText({ x, y }, words, colour = "#ffffff") {
  add({ x, y: y - 16, vy: -42, words, colour, life: 0.9, draw: drawText });
}

export function shake(amount) {
  if (!globalThis.matchMedia?.("(prefers-reduced-motion: reduce)").matches) shaking = Math.max(shaking, amount);
}

/** Moves numbers of `thing` to `values`, and resolves when they are there. It takes over from an earlier tween. */
export function tween(thing, values, seconds = 0.3, easing = "out") {
  if (!EASINGS[easing]) throw new Error(`There is no easing "${easing}". Use: ${Object.keys(EASINGS).join(", ")}.`);
  const from = Object.fromEntries(Object.keys(values).map((key) => [key, thing[key] ?? 0]));
  for (const earlier of tweens) if (earlier.thing === thing) for (const key in values) delete earlier.from[key];
  return new Promise((done) => tweens.push({ thing, from, values, seconds, easing, done, age: 0 }));
}

export const wait = (seconds) => tween({}, {}, seconds);

export function clearEffects() {
  particles = [];
  tweens = [];
  shaking = 0;
}

export function updateEffects(dt) {
  shaking = Math.max(0, shaking - 30 * dt);
  for (const particle of particles) {
    particle.age += dt;
    particle.vy += particle.gravity * dt;
    particle.x += particle.vx * dt;
    particle.y += particle.vy * dt;
  }
  particles = particles.filter((particle) => particle.age < particle.life);

  for (const each of tweens) {
    const { thing, from, values, seconds, easing } = each;
    each.age += dt;
    const part = EASINGS[easing](each.age / seconds);
    for (const key in from) thing[key] = each.age < seconds ? from[key] + (values[key] - from[key]) * part : values[key];
    if (each.age >= seconds) each.done();
  }
  tweens = tweens.filter(({ age, seconds }) => age < seconds);
}

export function applyShake(ctx) {
  if (shaking) ctx.translate((Math.random() - 0.5) * shaking * 2, (Math.random() - 0.5) * shaking * 2);
}

export function drawEffects(ctx) {
  ctx.save();
  for (const particle of particles) {
    const progress = particle.age / particle.life;
    ctx.globalAlpha = 1 - progress ** 3;
    particle.draw(ctx, particle, progress);
  }
  ctx.restore();
}

function drawSpark(ctx, { x, y, colour, size }, progress) {
  oval(ctx, colour, x, y, size * (1 - progress * 0.8));
}

function drawRing(ctx, { x, y, colour, size }, progress) {
  Object.assign(ctx, { strokeStyle: colour, lineWidth: 3 * (1 - progress) });
  ctx.beginPath();
  ctx.arc(x, y, size * Math.sqrt(progress), 0, TAU);
  ctx.stroke();
}

function drawText(ctx, { x, y, colour, words }, progress) {
  text(ctx, words, x, y, { colour, size: 16 + Math.max(0, 5 - progress * 30) });
}
