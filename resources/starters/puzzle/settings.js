// Everything worth tuning. Distances are in game units and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { DIRECTION_KEYS, useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "Delivered!", message: "Fish for everyone tonight." },
    lost: { heading: "Out of moves", message: "Undo gives a move back, so use it freely." },
  },
  help: [["← ↑ ↓ →", "Move"], ["Z", "Undo"], ["R", "Reset"], ["P", "Pause"]],
  helpWhilePlaying: true,
  keys: { ...DIRECTION_KEYS, undo: ["KeyZ", "KeyU", "Backspace"], reset: ["KeyR"] },
  touch: { pad: "four", buttons: { reset: "Reset", undo: "Undo" } },
  view: { width: 500, height: 480 },

  tile: 52,
  hearts: 3, // running out of moves costs one
  endlessHearts: false,
  extraMoves: 0, // on top of each level's own
  fewMoves: 3, // the counter turns red here
  glide: 6, // tiles a second, at the slowest
  repeat: { after: 0.32, every: 0.16 }, // while a key is held
  pause: 1.2, // after a level is solved or failed
  points: { level: 100, spareMove: 10, heartLeft: 50 },

  theme: { accent: "#ffc857", shade: "#08283c" },
  colours: {
    sea: ["#0b3358", "#0d6080", "#138f9b"],
    foam: "#c9fbff",
    snow: ["#f4fbff", "#e3f1fb"],
    cliff: ["#a9dcf2", "#4fa3cf"],
    ice: "#86d8f5",
    rock: "#6b7fa3",
    crate: { top: "#f0b56b", front: "#b9743c", trim: "#cf8c4a" },
    delivered: { top: "#ffe27a", front: "#d9992b", trim: "#f2b93c" },
    star: "#ffb52e",
    feathers: "#25304f",
    belly: "#ffffff",
    beak: "#ff9a3c",
    scarf: "#f2495c",
  },

  sounds: {
    level: { notes: [5, 9, 12], wave: "triangle" },
    step: { notes: [0], slide: -4, length: 0.04, volume: 0.08 },
    bump: { notes: [-17], length: 0.07 },
    push: { notes: [-12], slide: 4, length: 0.1, wave: "triangle", volume: 0.24 },
    slide: { notes: [14], slide: 10, length: 0.2, volume: 0.07 },
    splash: { notes: [7, 0, 10], slide: -14, length: 0.12, gap: 0.05 },
    placed: { notes: [17, 24], volume: 0.12 },
    undo: { notes: [9], slide: -7, length: 0.07, volume: 0.1 },
    solved: { notes: [12, 17, 21, 24, 29], length: 0.28, volume: 0.12 },
    failed: { notes: [0], slide: -14, length: 0.3, wave: "sawtooth", volume: 0.07 },
    won: { notes: [5, 9, 12, 17, 14, 17, 21, 29], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [8, 5, 1, -4], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 88,
    pluck: "F3 C4 A4 C4 F3 C4 A4 C4 | D3 A3 F4 A3 D3 A3 F4 A3 | Bb2 F3 D4 F3 Bb2 F3 D4 F3 | C3 G3 E4 G3 C3 G3 E4 G3",
    bell: "A5:3 G5 F5:2 C5:2 | D5:2 F5:2 A5:4 | Bb5:3 A5 G5:2 F5:2 | G5:8 | C6:3 A5 F5:2 A5:2 | F5:2 E5:2 D5:4 | D5:2 F5:2 Bb5:2 A5:2 | G5:4 E5:4",
  },
};

await useTweaks(settings);
