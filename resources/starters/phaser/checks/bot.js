// Fires all the time. It flies under a fish or the nearest alien, unless that means being hit.

const SPEED = 340; // About how fast the cat flies.

export function bot({ cat, aliens, orbs, fish }) {
  const nearest = aliens.toSorted((a, b) => Math.abs(a.x - cat.x) - Math.abs(b.x - cat.x))[0];
  const goal = fish.find(({ y }) => y > 380 && y < cat.y) ?? nearest ?? cat;

  // The cost of flying one way for a moment and then standing still.
  function cost(way) {
    const xAfter = (seconds) => Math.max(36, Math.min(cat.x + way * SPEED * Math.min(seconds, 0.25), 644));
    let sum = Math.abs(goal.x - xAfter(0.09));
    for (const { x, y, vx = 0, vy = 0 } of [...orbs, ...aliens]) {
      for (const seconds of [0.1, 0.2, 0.3, 0.45, 0.6]) {
        const gap = Math.hypot(x + vx * seconds - xAfter(seconds), y + vy * seconds - cat.y);
        sum += 10 * Math.max(0, (vy ? 45 : 110) - gap);
      }
    }
    return sum;
  }
  const [way] = [0, -1, 1].sort((a, b) => cost(a) - cost(b));
  return { ArrowLeft: way < 0, ArrowRight: way > 0, Space: true };
}
