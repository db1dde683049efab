// The sound and sparkle for each event in the rules.

import { playSound } from "./kit/kit.js";
import { settings } from "./settings.js";

const { colours, sounds } = settings;

export function react(event, state, { burst, shake }) {
  const spray = (colour, look) => burst(event, colour, { carry: state.duck.speed * 0.85, ...look });
  const reactions = {
    star: () => spray(colours.star, { speed: 5 }),
    jump: () => spray(colours.foam),
    splash: () => spray(colours.white, { count: 18 }),
    bounce: () => spray(colours.blossom, { count: 24, speed: 6 }),
    hurt() {
      spray(colours.duck, { count: 24, speed: 6, size: 0.16 });
      shake(0.45);
    },
    gate() {
      for (const colour of colours.leaves) spray(colour, { count: 20, speed: 8, size: 0.18 });
    },
  };
  const shift = event.type === "star" ? (state.combo.count - 1) * 2 : 0;
  if (sounds[event.type]) playSound(event.type, shift);
  reactions[event.type]?.();
}
