// Sparks, rings, floating words and screen shake. They never affect the rules.

import { TAU } from "./maths.js";
import { oval } from "./paint.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const font = `900 15px ${getComputedStyle(document.body).fontFamily}`;

let particles = [];
let shaking = 0;

function add(particle) {
  particles.push({ vx: 0, vy: 0, gravity: 0, age: 0, ...particle });
}

export function burst({ x, y }, colour, { count = 12, speed = 150, size = 3, gravity = 160 } = {}) {
  for (let i = 0; i < count; i++) {
    const angle = Math.random() * TAU;
    const pace = speed * (0.3 + Math.random() * 0.7);
    const [vx, vy] = [Math.cos(angle) * pace, Math.sin(angle) * pace];
    add({ x, y, vx, vy, colour, size, gravity, life: 0.35 + Math.random() * 0.4, draw: drawSpark });
  }
}

export function ring({ x, y }, colour, size = 34) {
  add({ x, y, colour, size, life: 0.4, draw: drawRing });
}

export function floatText({ x, y }, text, colour = "#ffffff") {
  add({ x, y: y - 16, vy: -42, text, colour, life: 0.9, draw: drawText });
}

export function shake(amount) {
  if (!calm.matches) shaking = Math.max(shaking, amount);
}

export function clearEffects() {
  particles = [];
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
}

/** Call after the backdrop and before the world. */
export function applyShake(ctx) {
  if (shaking) ctx.translate((Math.random() - 0.5) * shaking * 2, (Math.random() - 0.5) * shaking * 2);
}

/** Call last, in the world's coordinates. */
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

function drawText(ctx, { x, y, colour, text }) {
  Object.assign(ctx, { font, textAlign: "center", fillStyle: "#00000070" });
  ctx.fillText(text, x, y + 1.5);
  ctx.fillStyle = colour;
  ctx.fillText(text, x, y);
}
