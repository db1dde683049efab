// Everything worth tuning. Distances are in game units and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "Purrfect!", message: "The galaxy is safe. Time for a nap." },
    lost: { heading: "Zapped!", message: "They aim at where you are, so keep moving." },
  },
  help: [["← →", "Fly"], ["Space", "Hold to fire"], ["P", "Pause"]],
  keys: { left: ["ArrowLeft", "KeyA"], right: ["ArrowRight", "KeyD"], fire: ["Space", "ArrowUp", "KeyW"] },
  view: { width: 680, height: 600 }, // always in sight; a window of another shape shows more sky

  hearts: 3,
  endlessHearts: false,
  cat: { y: 535, speed: 340, acceleration: 3200, radius: 16, reach: 46, safeTime: 1.8 },
  laser: { speed: 860, every: 0.24, radius: 6, spread: 130, automatic: false },
  fish: { speed: 150, seconds: 7 }, // gives three lasers at once
  orb: { radius: 7, fan: 0.36 },
  fleet: { top: 145, column: 62, row: 54, sway: 70, pace: 0.65, arrival: 1.2, warning: 0.6 },
  // An alien attacks `every` so many seconds, with `orbs` or with a dive that lasts `dive` seconds.
  aliens: {
    jelly: { health: 1, radius: 22, points: 10 },
    gift: { health: 1, radius: 22, points: 20, drops: true },
    eye: { health: 2, radius: 22, points: 30, every: 3.6, orbs: 1 },
    bat: { health: 1, radius: 20, points: 40, every: 6, dive: 2.8 },
    king: { health: 70, radius: 58, points: 500, every: 2, orbs: 5 },
  },
  breather: 1.6, // between waves
  points: { fish: 25, wave: 100, heartLeft: 50 },

  theme: { accent: "#ffc94d", shade: "#0a1233" },
  colours: {
    fur: "#ffa64d",
    stripe: "#e0762a",
    white: "#fff8ee",
    ink: "#17173d",
    hull: "#dfe8ff",
    trim: "#6c7fe0",
    laser: "#7df3ff",
    orb: "#ff4d6d",
    jelly: "#6fe8a8",
    gift: "#ffd54d",
    eye: "#ff7ab0",
    bat: "#b48cff",
    king: "#58c4ff",
    space: ["#0b0d33", "#174a7d"],
    ring: "#33519c",
    planet: ["#3a62b0", "#1a2c6b"],
  },

  sounds: {
    level: { notes: [0, 7, 12], wave: "square", volume: 0.05 },
    fire: { notes: [24], slide: -14, length: 0.06, wave: "triangle", volume: 0.07 },
    hit: { notes: [2], slide: -4, length: 0.04, wave: "square", volume: 0.04 },
    pop: { notes: [7, 16], slide: -12, length: 0.07, gap: 0.04 },
    spit: { notes: [-8], slide: 7, length: 0.1, volume: 0.1 },
    dive: { notes: [19], slide: -19, length: 0.4, volume: 0.06 },
    fish: { notes: [12, 16, 19, 24], gap: 0.05, volume: 0.11 },
    hurt: { notes: [7], slide: -22, length: 0.25, wave: "sawtooth", volume: 0.08 },
    cleared: { notes: [7, 12, 16, 19], length: 0.25, wave: "triangle" },
    won: { notes: [0, 4, 7, 12, 9, 12, 16, 24], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [5, 4, 2, -3], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 138,
    chip: "A4 C5 E5 A5:2 G5 E5:2 | F5:2 E5 C5 A4:3 . | G4 C5 E5 G5:2 E5 C5:2 | D5:2 B4 D5 G5:3 . | A5:2 G5 E5 A5:2 B5:2 | C6:2 A5 F5 A5:4 | G5:2 E5 G5 C6:2 G5:2 | B5:4 G#5:4",
    bass: "A2 A2 . A2 A2 . E2 A2 | F2 F2 . F2 F2 . C3 F2 | C3 C3 . C3 C3 . G2 C3 | G2 G2 . G2 E2 . E2 B2",
    drums: "k h s h k k s h",
  },
};

await useTweaks(settings);
