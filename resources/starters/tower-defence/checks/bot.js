// Plants where most of the bugs' way is in reach, by dragging from the tray.

const ORDER = ["sunflower", "toadstool", "sunflower", "toadstool", "bluebell"];

export function placeOf({ corners: [origin, right, down] }, { x, y }) {
  return origin.map((start, i) => start + ((right[i] - start) * x + (down[i] - start) * y) / 10);
}

export function bestCell({ rows, route, plants }) {
  const isFree = ({ x, y }) => !plants.some((each) => each.x === x && each.y === y) && !route.some(([a, b]) => a === x && b === y);
  const reach = ({ x, y }) => route.filter(([a, b]) => Math.hypot(a - x, b - y) < 1.7).length;
  const lawn = rows.flatMap((row, y) => [...row].flatMap((ground, x) => (ground === "." ? [{ x, y }] : [])));
  return lawn.filter(isFree).sort((a, b) => reach(b) - reach(a))[0];
}

export async function plant(play, kind, cell) {
  await play.wait(0.02); // A level's board is laid out in its first frame.
  const state = await play.state();
  await play.drag(state.cards[kind].place, placeOf(state, cell ?? bestCell(state)), 0.05);
  return play.state();
}

/** Plants until the seeds run out. */
export async function spend(play) {
  for (let state = await play.state(); bestCell(state); ) {
    const { length } = state.plants;
    const kind = ORDER[length % ORDER.length];
    if (state.seeds < state.cards[kind].cost) return;
    state = await plant(play, kind);
    play.expect(state.plants.length > length, `a ${kind} is planted`);
  }
}
