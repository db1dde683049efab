// Walks to the nearest gem, and at last to the portal. It dashes through whatever comes close.

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export function bot({ bunny, gems, portal, dangers, rows, tile }) {
  const { x, y } = nextStop(bunny, gems.length ? gems : [portal], rows, tile);
  return {
    ArrowLeft: x < bunny.x - 12,
    ArrowRight: x > bunny.x + 12,
    ArrowUp: y < bunny.y - 12,
    ArrowDown: y > bunny.y + 12,
    Space: dangers.some((danger) => distance(danger, bunny) < 34),
  };
}

/** The middle of the next tile on the shortest way to any of the goals. */
function nextStop(bunny, goals, rows, tile) {
  const tileOf = ({ x, y }) => Math.floor(y / tile) * rows[0].length + Math.floor(x / tile);
  const [queue, seen, ground] = [[...goals], new Set(goals.map(tileOf)), rows.join("")];
  for (const stop of queue) {
    for (const [right, down] of [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) {
      const beside = { x: stop.x + right * tile, y: stop.y + down * tile };
      const index = tileOf(beside);
      if (index === tileOf(bunny)) return stop;
      if ((ground[index] ?? "#") === "#" || seen.has(index)) continue;
      seen.add(index);
      queue.push(beside);
    }
  }
  throw new Error("Rock bars the way to a gem or to the portal.");
}
