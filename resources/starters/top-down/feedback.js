// The sound and sparkle for each event in the rules.

import { burst, clearEffects, floatText, playSound, ring, shake, showBanner } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours, sounds } = settings;

const reactions = {
  level(spot) {
    clearEffects();
    ring(spot, colours.portal, 60);
  },
  dash: (spot) => burst(spot, colours.fur, { count: 8, speed: 70, gravity: 0 }),
  gem(spot) {
    burst(spot, colours.gem, { size: 2.5 });
    ring(spot, colours.gem);
  },
  pop(spot) {
    burst(spot, colours.slime, { count: 22, size: 5, speed: 190 });
    shake(5);
  },
  hurt(spot) {
    burst(spot, colours.blush, { count: 20, speed: 220 });
    shake(9);
  },
  open(spot) {
    ring(spot, colours.portal, 160);
    showBanner("The portal is open!");
  },
  portal: (spot) => burst(spot, colours.portal, { count: 50, speed: 260, gravity: 0 }),
};

export function react(event, state) {
  const shift = event.type === "gem" ? (state.combo.count - 1) * 2 : 0;
  if (sounds[event.type]) playSound(event.type, shift);
  reactions[event.type]?.(event, state);
  if (event.gain) floatText(event, `+${event.gain}`);
}
