// The sound and sparkle for each event in the rules.

import { burst, clearEffects, floatText, playSound, ring, shake, showBanner } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours, sounds } = settings;
const SCALE = [0, 2, 4, 7, 9];

const dust = (spot) => burst(spot, "#d5f5e6", { count: 6, speed: 60, gravity: -30 });

const reactions = {
  level: clearEffects,
  jump: dust,
  land: dust,
  firefly(spot) {
    burst(spot, colours.firefly, { gravity: 0, speed: 100, size: 2.5 });
    ring(spot, colours.firefly);
  },
  bounce(spot) {
    burst(spot, colours.mushroom, { speed: 200 });
    shake(3);
  },
  stomp(spot) {
    burst(spot, colours.beetle, { count: 18, size: 4 });
    shake(5);
  },
  hurt(spot) {
    burst(spot, colours.fur, { count: 20, speed: 220 });
    shake(9);
  },
  lantern({ x, y }, { fireflies }) {
    burst({ x, y: y - 60 }, colours.firefly, { count: 60, speed: 300 });
    ring({ x, y: y - 60 }, colours.moon, 130);
    if (fireflies.every((firefly) => firefly.caught)) showBanner("Every firefly!");
  },
};

export function react(event, state) {
  // Fireflies climb a scale, so a run of them plays a tune.
  const caught = state.fireflies.filter((firefly) => firefly.caught).length;
  const shift = event.type === "firefly" ? SCALE[(caught - 1) % SCALE.length] : 0;
  if (sounds[event.type]) playSound(event.type, shift);
  reactions[event.type]?.(event, state);
  if (event.gain) floatText(event, `+${event.gain}`, colours.moon);
}
