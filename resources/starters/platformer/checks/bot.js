// Plays a level from left to right, island by island. A level that turns back needs a cleverer bot.

const LONGEST_LEAP = 150; // With a drifting island, it waits until the gap is this small.

let home = 0; // The index of the island that the fox last stood or bounced on.
let isHopping = false; // Over a danger, to land on the same island.

export function bot({ fox, islands, lantern, mushrooms, dangers }) {
  const mushroom = mushrooms.find(({ x, y }) => Math.hypot(x - fox.x, y - fox.y) < 45);
  if (mushroom) home = islands.findLastIndex(({ x, y }) => y === mushroom.y && x < mushroom.x);
  home = fox.island ?? home;
  const here = islands[home] ?? islands[0];
  const edge = here.x + here.width;
  const [next] = islands.filter(({ x }) => x > here.x).sort((a, b) => a.x - b.x);
  const landing = next ? next.x + 30 : lantern.x;
  const towards = (x) => ({ ArrowLeft: fox.x > x + 15, ArrowRight: fox.x < x - 15 });

  if (fox.island === null) return { ...towards(isHopping ? edge - 25 : landing), Space: fox.vy < 0 };

  isHopping = dangers.some(({ x, y }) => y === fox.y && x > fox.x && x < fox.x + 70);
  if (next && (here.drifts || next.drifts) && next.x - edge > LONGEST_LEAP) {
    return { ...towards(edge - 25), Space: isHopping };
  }
  return { ...towards(landing), Space: isHopping || (next && fox.x > edge - 5) };
}
