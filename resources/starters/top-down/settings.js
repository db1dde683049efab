// Everything worth tuning. Distances are in game units and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { DIRECTION_KEYS, useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "Treasure!", message: "You hop home with pockets full of gems." },
    lost: { heading: "Bonked!", message: "Nothing can hurt you in the middle of a dash." },
  },
  help: [["← ↑ ↓ →", "Move"], ["Space", "Dash"], ["P", "Pause"]],
  keys: { ...DIRECTION_KEYS, dash: ["Space"] },
  view: { width: 540, height: 440 },

  tile: 44,
  hearts: 3,
  endlessHearts: false,
  bunny: { speed: 190, acceleration: 1900, radius: 11, reach: 28, safeTime: 1.6 },
  dash: {
    speed: 520,
    seconds: 0.19,
    rest: 0.55, // from the start of one dash to the next
    buffer: 0.15, // a dash pressed this early still counts
    reach: 30,
    grace: 0.1, // safe for this long afterwards
  },
  slime: { radius: 12, sight: 190, windUp: 0.55, hop: 0.4, rest: 0.5, speed: 190 },
  spinner: { flames: 3, spacing: 26, radius: 7, turnSpeed: 1.35 },
  flower: { seeds: 6, every: 2.8, windUp: 0.7, seedSpeed: 105, seedRadius: 5 },
  portal: { reach: 26, celebration: 0.9 },
  combo: { seconds: 1.7, most: 5 },
  points: { gem: 10, slime: 25, portal: 100, heartLeft: 50 },

  theme: { accent: "#6ff2e0", shade: "#1f0f30" },
  colours: {
    fur: "#fff4ea",
    blush: "#ffa3bd",
    cloak: "#ffb23e",
    ink: "#2c1640",
    gem: "#52f0dd",
    slime: "#9be85a",
    flame: "#ff8440",
    flower: "#ff5c9a",
    portal: "#b99cff",
    lamp: "#ffc27a",
  },
  caves: {
    plum: { floor: "#532a68", wall: "#8a4794", top: "#2a1340", rim: "#b866b4", crystal: "#ff7ac8" },
    indigo: { floor: "#303578", wall: "#5257ad", top: "#161842", rim: "#7c85dd", crystal: "#a98bff" },
    ember: { floor: "#622a4b", wall: "#a3485f", top: "#2e1029", rim: "#d9717a", crystal: "#ffb066" },
  },

  sounds: {
    level: { notes: [0, 7, 14], wave: "triangle" },
    gem: { notes: [14, 21], gap: 0.05, volume: 0.11 },
    dash: { notes: [-5], slide: 19, length: 0.1, wave: "triangle" },
    pop: { notes: [5, 17], slide: -12, length: 0.08, gap: 0.05 },
    hurt: { notes: [0], slide: -18, length: 0.25, wave: "sawtooth", volume: 0.08 },
    open: { notes: [9, 14, 18, 21, 26], length: 0.3, volume: 0.11 },
    portal: { notes: [0, 7], slide: 24, length: 0.45, volume: 0.12 },
    won: { notes: [2, 6, 9, 14, 11, 14, 18, 26], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [5, 4, 2, -3], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 112,
    marimba: "D4 . F4 A4 . A4 G4 F4 | E4 . G4 C5 . G4 E4 . | D4 . F4 Bb4 . D5 C5 Bb4 | A4 . E4 . C#5 . A4 .",
    flute: ".:32 | D5:3 E5 F5:4 | E5:3 D5 C5:4 | D5:3 F5 Bb5:4 | A5:6 .:2",
    bass: "D2:3 D2 A2:4 C2:3 C2 G2:4 Bb1:3 Bb1 F2:4 A1:3 A1 E2:4",
    drums: "k . h k s . h .",
  },
};

await useTweaks(settings);
