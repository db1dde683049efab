// Small pure helpers, safe to use from the rules.

export const TAU = Math.PI * 2;

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const random = (low, high) => low + Math.random() * (high - low);

export const pick = (list) => list[Math.floor(Math.random() * list.length)];

/** Where a thing is, in whole units. */
export const spot = ({ x, y }) => ({ x: Math.round(x), y: Math.round(y) });

/** Moves `value` towards `target` by at most `amount`. */
export const approach = (value, target, amount) => value + clamp(target - value, -amount, amount);

/** Eases `value` towards `target`, equally fast at any frame rate. */
export const ease = (value, target, rate, dt) => target + (value - target) * Math.exp(-rate * dt);

/** A remainder that is never negative. */
export const wrap = (value, size) => ((value % size) + size) % size;

/** An irregular number from 0 to 1 that is always the same for one `n`. Places scenery. */
export const scatter = (n) => wrap(Math.sin(n * 127.1 + 3.7) * 43758.5453, 1);

/** The column and row of every `symbol` in a level's rows. */
export function findCells(rows, symbol) {
  return rows.flatMap((row, y) => [...row].flatMap((cell, x) => (cell === symbol ? [{ x, y }] : [])));
}
