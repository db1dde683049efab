// Steers round the rocks and onto the lily pads, and jumps the rest.

const LANES = [-3.4, -1.7, 0, 1.7, 3.4];

export function bot({ duck, things }) {
  const within = (seconds, ...kinds) =>
    things.filter(({ kind, ahead }) => kinds.includes(kind) && ahead < duck.speed * seconds);

  // A near rock counts for more than a far one, and so does one on the way to the lane.
  function risk(lane) {
    let sum = Math.abs(lane - duck.x);
    for (const { x, ahead } of within(1, "rock")) {
      if (Math.abs(x - lane) < 1) sum += 200 / (ahead + 2);
      else if (ahead < 3 && (x - lane) * (x - duck.x) < 0) sum += 100;
    }
    return sum;
  }
  const [lily] = within(1, "lily");
  const goal = lily?.x ?? LANES.toSorted((a, b) => risk(a) - risk(b))[0];
  return {
    ArrowLeft: goal < duck.x - 0.6,
    ArrowRight: goal > duck.x + 0.6,
    Space: duck.y === 0 && within(0.35, "log", "crocodile").some(({ ahead }) => ahead > 0),
  };
}
