// The look and sound of the story. Its words are in story.js.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { useTweaks } from "./kit/kit.js";

export const settings = {
  screens: { won: { start: "Read again" }, lost: { start: "Read again" } },
  help: [["Space", "Go on"], ["← →", "Choose"], ["P", "Pause"]],
  keys: {},

  theme: { accent: "#ffcf70", shade: "#1d1838" },
  weather: "fireflies",
  castSize: 1,
  // `ears` is "round", "tufts" or "small"; `hat` is "cap", "beanie" or "none".
  cast: {
    pip: { name: "Pip", fur: "#c9b3ad", face: "#fff1e6", coat: "#e5484d", ears: "round", hat: "cap", size: 0.9, voice: 14, hasBag: true },
    otter: { name: "Captain Brine", fur: "#9a6544", face: "#f3dab8", coat: "#f5b83d", ears: "small", hat: "beanie", size: 1.08, voice: 0 },
    owl: { name: "Madam Hush", fur: "#8d78c9", face: "#f4ecff", coat: "#5d4a9c", ears: "tufts", hat: "none", size: 1.05, voice: 7, hasBeak: true },
    badger: { name: "Old Wick", fur: "#555a73", face: "#f7f4ee", coat: "#3f8f8a", ears: "small", hat: "none", size: 1.18, voice: -7, hasStripe: true },
  },
  colours: { ink: "#2a1d35", lamp: "#ffc866", moon: "#fff3d1", paper: "#fff6e3" },
  places: {
    harbour: { sky: ["#262463", "#6b4796", "#e9808b", "#ffc48a"], far: "#6a4a8f", near: "#3a2c63", ground: ["#8a5a55", "#3a2542"] },
    wood: { sky: ["#0c1740", "#16406b", "#2a7f8a", "#7fd0b0"], far: "#256a7a", near: "#123a52", ground: ["#2f8067", "#0f2a3c"] },
    lighthouse: { sky: ["#0b0f35", "#1e2a6e", "#4453a8", "#9a8fd8"], far: "#323f8c", near: "#1c2259", ground: ["#4a6f94", "#181c45"] },
  },

  sounds: {
    speak: { notes: [0, 3, 0, 5], gap: 0.06, length: 0.04, wave: "triangle", volume: 0.08 },
    choose: { notes: [12, 19], gap: 0.05, length: 0.08, volume: 0.09 },
    gift: { notes: [12, 16, 19, 24], length: 0.25, volume: 0.1 },
    won: { notes: [2, 6, 9, 14, 18, 21], gap: 0.16, length: 0.5, wave: "triangle" },
    lost: { notes: [9, 6, 2, -1], gap: 0.24, length: 0.45, wave: "triangle" },
  },
  music: {
    tempo: 84, // A waltz: six steps to the bar.
    flute: "F#5:4 A5:2 | B5:3 A5 F#5:2 | G5:4 B4:2 | E5:6 | F#5:2 E5:2 D5:2 | B4:4 D5:2 | E5:3 D5 C#5:2 | D5:4 .:2",
    pluck: "D3 A3 D4 F#4 D4 A3 | B2 F#3 B3 D4 B3 F#3 | G2 D3 G3 B3 G3 D3 | A2 E3 A3 C#4 A3 E3 | B2 F#3 B3 D4 B3 F#3 | G2 D3 G3 B3 G3 D3 | A2 E3 A3 C#4 A3 E3 | D3 A3 D4 F#4 D4 A3",
  },
};

await useTweaks(settings);
