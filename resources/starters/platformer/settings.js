// Everything worth tuning. Distances are in game units and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { DIRECTION_KEYS, useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "All aglow!", message: "Every lantern in the sky is lit." },
    lost: { heading: "Goodnight, fox", message: "The fireflies will wait for you." },
  },
  help: [["← →", "Run"], ["Space", "Jump"], ["P", "Pause"]],
  keys: { left: DIRECTION_KEYS.left, right: DIRECTION_KEYS.right, jump: ["Space", ...DIRECTION_KEYS.up] },
  view: { width: 600, height: 430 },

  tile: 40,
  hearts: 3,
  endlessHearts: false,
  gravity: 1800,
  fox: {
    speed: 245,
    acceleration: 2200,
    jumpSpeed: 690,
    hopSpeed: 430, // letting go of jump slows the rise to this
    airJumps: 0, // 1 gives a double jump
    fastestFall: 820,
    coyoteTime: 0.11, // a jump still works this long after running off an edge
    jumpBuffer: 0.13, // a jump pressed this long before landing still counts
    safeTime: 1.6, // after being hurt
    halfWidth: 13,
    height: 32,
    catchRadius: 34,
  },
  beetle: { speed: 48, radius: 13, bounceSpeed: 560 },
  mushroom: { bounceSpeed: 1050, radius: 20, height: 22 },
  drift: { distance: 60, seconds: 4.5 },
  lantern: { reach: 34, celebration: 1.4 },
  points: { firefly: 10, beetle: 25, lantern: 50, everyFirefly: 100, heartLeft: 50 },

  theme: { accent: "#ffd75e", shade: "#12143a" },
  colours: {
    fur: "#ff8a3d",
    darkFur: "#d9602a",
    cream: "#fff3df",
    ink: "#35203a",
    firefly: "#ffd75e",
    moon: "#fff1cc",
    grass: ["#86eab0", "#35a683"],
    rock: ["#65508c", "#2b2558"],
    beetle: "#f5483f",
    mushroom: "#ff5f8f",
  },
  skies: {
    dusk: { air: ["#11154a", "#2f2f82", "#7a52a6", "#f0909c"], hills: "#4b3f91", clouds: "#8b6cbd" },
    midnight: { air: ["#080e30", "#14306a", "#1f6690", "#56c2b8"], hills: "#1d4c82", clouds: "#4288ad" },
    dawn: { air: ["#1b1245", "#52287c", "#b8508c", "#ffb27a"], hills: "#6f3585", clouds: "#c4709f" },
  },

  sounds: {
    level: { notes: [7, 12, 16], wave: "triangle" },
    jump: { notes: [2], slide: 10, length: 0.11, wave: "triangle" },
    land: { notes: [-14], slide: -5, length: 0.05 },
    firefly: { notes: [19, 26], gap: 0.05, volume: 0.1 },
    bounce: { notes: [-7], slide: 26, length: 0.24 },
    stomp: { notes: [0, 12], slide: -7, length: 0.08, wave: "square", volume: 0.06 },
    hurt: { notes: [0], slide: -18, length: 0.25, wave: "sawtooth", volume: 0.08 },
    lantern: { notes: [12, 16, 19, 24, 28], length: 0.3, volume: 0.12 },
    won: { notes: [0, 4, 7, 12, 7, 12, 16, 24], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [7, 3, 0, -5], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 104,
    bell: "E5:2 G5 A5 G5:2 E5:2 | D5:2 E5 G5 D5:4 | C5:2 E5 G5 A5:2 C6:2 | B5:2 G5:2 .:4 | A5:2 G5 E5 G5:2 E5:2 | D5:2 C5 D5 E5:4 | F5:2 E5 C5 D5:2 B4:2 | C5:4 .:4",
    pad: "C4+E4+G4:8 B3+D4+G4:8 C4+E4+A4:8 B3+E4+G4:8 C4+F4+A4:8 C4+E4+G4:8 C4+F4+A4:4 B3+D4+G4:4 C4+E4+G4:8",
    bass: "C3:6 G2:2 G2:8 A2:6 E2:2 E2:8 F2:6 C3:2 C3:8 F2:4 G2:4 C3:8",
    drums: "k . h . . h h .",
  },
};

await useTweaks(settings);
