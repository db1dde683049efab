// The sound and sparkle for each event in the rules.

import { burst, clearEffects, floatText, playSound, ring, shake, showBanner } from "./kit/kit.js";
import { turn } from "./layout.js";
import { settings } from "./settings.js";

const { colours, sounds, tile } = settings;

const reactions = {
  level: clearEffects,
  step: ({ x, y }) => burst({ x, y: y + 12 }, colours.cliff[0], { count: 4, speed: 40, gravity: 0 }),
  bump: () => shake(2),
  push: (spot) => burst(spot, colours.cliff[0], { count: 8, speed: 90 }),
  slide: (spot) => burst(spot, colours.ice, { speed: 130 }),
  splash(spot) {
    burst(spot, colours.foam, { count: 26, speed: 190, size: 4, gravity: 420 });
    ring(spot, colours.foam, 60);
    shake(4);
  },
  placed(spot) {
    burst(spot, colours.star, { count: 16 });
    ring(spot, colours.star, 52);
  },
  solved(spot) {
    for (const colour of [colours.star, colours.scarf, colours.ice]) {
      burst(spot, colour, { count: 22, speed: 340, size: 4.5, gravity: 380 });
    }
    showBanner("Solved!");
  },
  failed() {
    shake(9);
    showBanner("Out of moves");
  },
};

export function react(event, state) {
  const spot = turn(state, { x: (event.x + 0.5) * tile, y: (event.y + 0.5) * tile });
  if (sounds[event.type]) playSound(event.type);
  reactions[event.type]?.(spot, state);
  if (event.gain) floatText({ x: spot.x, y: spot.y - 24 }, `+${event.gain}`, colours.scarf);
}
