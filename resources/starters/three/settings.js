// Everything worth tuning. Distances are in world units (the duck is about 1) and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "Home!", message: "Not a feather out of place. Well, hardly." },
    lost: { heading: "Splosh!", message: "Jump the logs and crocodiles. Steer round the rocks." },
  },
  help: [["← →", "Steer"], ["Space", "Jump"], ["P", "Pause"]],
  keys: { left: ["ArrowLeft", "KeyA"], right: ["ArrowRight", "KeyD"], jump: ["Space", "ArrowUp", "KeyW"] },
  camera: { height: 3.9, behind: 6.6, lookAhead: 7, fieldOfView: 55, narrowest: 0.95 },

  river: { lane: 1.7, row: 3, halfWidth: 4.6, runUp: 22, sight: 85, pace: 1 },
  hearts: 3,
  endlessHearts: false,
  duck: { steer: 8.5, grip: 70, pickUp: 9, reach: 1.1, safeTime: 1.6, stumble: 0.35 },
  jump: { speed: 9.5, gravity: 25, buffer: 0.15 },
  // Half the width, half the length, and the height: how near the duck's middle may come.
  dangers: {
    rock: { x: 0.95, z: 0.8, y: 2.1 },
    log: { x: 1, z: 0.55, y: 0.45 },
    crocodile: { x: 1.4, z: 0.55, y: 0.5 },
  },
  crocodile: { range: 3, pace: 1.3 },
  lily: { reach: 1.1, launch: 14.5 },
  star: { low: 0.2, high: 1.7, sky: 4 },
  combo: { seconds: 1, most: 5 },
  points: { star: 10, gate: 100, heartLeft: 50 },

  theme: { accent: "#ffd43b", shade: "#0d4a68" },
  colours: {
    duck: "#ffd43b",
    wing: "#ffb81f",
    beak: "#ff7426",
    scarf: "#f2455f",
    ink: "#2a2140",
    white: "#fffaf0",
    star: "#ffe45c",
    rock: "#6f6488",
    log: "#96502e",
    wood: "#f0c088",
    crocodile: "#3f9e3a",
    lily: "#8fe36a",
    blossom: "#ff7fae",
    water: "#1487b8",
    ripple: "#4db4da",
    foam: "#8fdcf0",
    shadow: "#0e6c9c",
    sand: "#f6d596",
    grass: "#74c655",
    leaves: ["#2e9c63", "#48b45a", "#ff9db8", "#ffb347"],
  },
  skies: {
    morning: { top: "#3fa4f2", haze: "#d9f3f5", sun: "#fff6e0" },
    sunset: { top: "#8a72d8", haze: "#ffcf9e", sun: "#ffd9ae" },
    dusk: { top: "#332c80", haze: "#e58fb4", sun: "#e0c0ff" },
  },

  sounds: {
    level: { notes: [0, 7, 12, 16], wave: "triangle" },
    star: { notes: [12, 19], gap: 0.05, volume: 0.1 },
    jump: { notes: [4], slide: 7, length: 0.07, wave: "sawtooth", volume: 0.06 },
    splash: { notes: [-5, 2], slide: -10, length: 0.07, gap: 0.04 },
    bounce: { notes: [-5], slide: 26, length: 0.25, wave: "triangle" },
    hurt: { notes: [5, 0], slide: -12, length: 0.14, gap: 0.12, wave: "sawtooth", volume: 0.08 },
    won: { notes: [0, 4, 7, 12, 9, 12, 16, 24], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [5, 4, 2, -3], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 132,
    flute: "G4 C5 E5 G5:2 E5 G5:2 | A5:2 F5 A5 C6:3 . | G5:2 E5 C5 E5:2 G5:2 | D5:2 G5 F5 D5:3 . | G4 C5 E5 G5:2 E5 G5:2 | A5:2 C6 A5 F5:3 . | G5:2 E5:2 F5 E5 D5:2 | C5:6 .:2",
    pluck: ". E4+G4 . E4+G4 . E4+G4 . E4+G4 | . F4+A4 . F4+A4 . F4+A4 . F4+A4 | . E4+G4 . E4+G4 . E4+G4 . E4+G4 | . D4+G4 . D4+G4 . D4+G4 . D4+G4",
    bass: "C3:2 G2:2 C3:2 G2:2 F2:2 C3:2 F2:2 C3:2 C3:2 G2:2 C3:2 E2:2 G2:2 D3:2 G2:2 B2:2",
    drums: "k h s h",
  },
};

await useTweaks(settings);
