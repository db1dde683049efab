// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { DIRECTION_KEYS, useTweaks } from "./kit/kit.js";

export const settings = {
  theme: { accent: "#ffd75e", shade: "#16234a" },
  keys: { ...DIRECTION_KEYS },
  help: [["← ↑ ↓ →", "Move"]],
  hero: { speed: 220, colour: "#ff8a7a" },
  sky: ["#27408b", "#3fa7b8"],
  sounds: {
    collect: { notes: [19, 26], gap: 0.05, volume: 0.1 },
    won: { notes: [0, 4, 7, 12], gap: 0.11, length: 0.3, wave: "triangle" },
  },
  music: { tempo: 96, marimba: "C5 . E5 G5 . E5 D5 . | A4 . C5 F5 . D5 B4 .", bass: "C3:4 G2:4 F2:4 G2:4", drums: "k . h ." },
};

await useTweaks(settings);
