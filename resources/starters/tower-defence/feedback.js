// The sound and sparkle for each event in the rules.

import { burst, floatText, playSound, ring, shake, showBanner } from "./kit/kit.js";
import { toWorld } from "./layout.js";
import { settings } from "./settings.js";

const { colours, sounds, theme, tile } = settings;

const reactions = {
  plant: (spot) => burst(spot, ["#8d5f38", "#5cbf5a"], { count: 14 }),
  grow(spot, { kind }) {
    burst(spot, [colours[kind], "#ffffff"], { count: 22 });
    ring(spot, theme.accent, 50);
  },
  refuse: () => shake(2),
  chill: (spot, { range }) => ring(spot, "#e3f2ff", range * tile),
  boom(spot, { range }) {
    ring(spot, "#fff2da", range * tile);
    burst(spot, [colours.toadstool, "#fff2da"], { count: 10, size: 4 });
  },
  pop(spot, { kind, seeds }) {
    burst(spot, colours[kind], { count: 8, size: 3.5 });
    floatText(spot, `+${seeds}`, theme.accent);
  },
  hurt(spot) {
    burst(spot, [colours.icing, colours.sponge], { count: 22, speed: 220, size: 4 });
    shake(7);
  },
  cleared(spot) {
    burst(spot, [colours.icing, colours.sunflower, colours.bluebell, "#ffffff"], { count: 60, speed: 340, size: 4.5 });
    showBanner("The cake is safe!");
  },
};

export function react(event) {
  if (sounds[event.type]) playSound(event.type);
  reactions[event.type]?.(toWorld(event), event);
}
