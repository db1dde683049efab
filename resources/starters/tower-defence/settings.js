// Everything worth tuning. Distances are in tiles and times in seconds.
// tweaks.json holds the title and the tagline, and wins over this file: change its values there.

import { useTweaks } from "./kit/kit.js";

export const settings = {
  screens: {
    won: { heading: "Cake for all!", message: "Well, for all but the ants." },
    lost: { heading: "Only crumbs", message: "Plants at a bend reach the path twice." },
  },
  help: [["Drag", "Plant"], ["Space", "Next wave"], ["F", "Faster"], ["P", "Pause"]],
  keys: { wave: ["Space"], fast: ["KeyF"] },
  touch: false, // The tray has the buttons.

  tile: 56, // in game units
  hearts: 5,
  endlessHearts: false,
  extraSeeds: 0,
  // A plant hurts one bug, those within `splash` of it, or with `chill` all in its range.
  plants: {
    sunflower: { label: "Sunny", cost: 30, range: 1.7, every: 0.55, damage: 2 },
    bluebell: { label: "Chilly", cost: 40, range: 1.5, every: 1.1, damage: 1, chill: 1.5 },
    toadstool: { label: "Boomy", cost: 60, range: 2.1, every: 1.4, damage: 5, splash: 0.9 },
  },
  growth: { most: 3, damage: 1.1, range: 0.2 }, // added for each size above the first
  shotSpeed: 7,
  chilledPace: 0.55,
  bugs: {
    ant: { health: 7, speed: 1.25, seeds: 5 },
    ladybird: { health: 6, speed: 2, seeds: 6 },
    snail: { health: 28, speed: 0.8, seeds: 14 },
  },
  waves: { pace: 1, gap: 0.7, tougher: 0.22, breather: 6, bonus: 15 },
  fastForward: 3,
  points: { bug: 10, level: 100, heartLeft: 50 },

  theme: { accent: "#ffd347", shade: "#23432f" },
  season: "summer",
  seasons: {
    summer: { grass: ["#9bdc66", "#69bd55"], leaves: ["#5cbf5a", "#2f8f4e", "#1f6f47"], flowers: ["#ffffff", "#ffb3cf", "#fff08a"] },
    autumn: { grass: ["#d3cd68", "#a9a94c"], leaves: ["#f5a742", "#dd7031", "#a8482c"], flowers: ["#fff3d6", "#e8603c", "#ffc857"] },
    winter: { grass: ["#eef7fc", "#c3ddef"], leaves: ["#ffffff", "#5f9f9a", "#3b7079"], flowers: ["#ffffff", "#a5d5f5", "#f2596b"] },
  },
  colours: {
    path: "#f3dca4",
    water: "#58c4ec",
    icing: "#ff8fb1",
    sponge: "#f7cf8a",
    cloth: "#ef5160",
    ink: "#3a2430",
    sunflower: "#ffc92e",
    bluebell: "#6f8cff",
    toadstool: "#f0483e",
    ant: "#8a3f2c",
    ladybird: "#ee3b3b",
    snail: "#b678d8",
  },

  sounds: {
    plant: { notes: [0, 7], slide: 5, length: 0.09, wave: "triangle" },
    grow: { notes: [7, 12, 16, 19], gap: 0.05, wave: "triangle" },
    refuse: { notes: [-15], length: 0.08 },
    shoot: { notes: [17], slide: -9, length: 0.03, volume: 0.04 },
    boom: { notes: [-10], slide: -14, length: 0.14, wave: "triangle", volume: 0.2 },
    pop: { notes: [12, 19], slide: 4, gap: 0.04, length: 0.06, volume: 0.09 },
    wave: { notes: [-5, 0, 4], gap: 0.1, wave: "square", volume: 0.04 },
    hurt: { notes: [0], slide: -18, length: 0.25, wave: "sawtooth", volume: 0.08 },
    cleared: { notes: [7, 11, 14, 19], length: 0.25, wave: "triangle" },
    won: { notes: [7, 11, 14, 19, 14, 19, 23, 31], gap: 0.11, length: 0.3, wave: "triangle" },
    lost: { notes: [7, 3, 0, -5], gap: 0.2, length: 0.35, wave: "triangle" },
  },
  music: {
    tempo: 120,
    marimba: "G4 . B4 D5 G5:2 D5:2 | E5 . C5 E5 G5:4 | F#5 E5 D5 . A4:2 C5:2 | B4 C5 D5 . G4:4 | G4 . B4 D5 G5:2 B5:2 | A5 G5 E5 . C5:4 | D5 E5 F#5 A5 C6:2 F#5:2 | G5:4 .:4",
    pluck: ". B3+D4 . B3+D4 . B3+D4 . B3+D4 | . C4+E4 . C4+E4 . C4+E4 . C4+E4 | . A3+D4 . A3+D4 . A3+D4 . A3+D4 | . B3+D4 . B3+D4 . B3+D4 . B3+D4",
    bass: "G2 . D3 . G2 . D3 . | C3 . G2 . C3 . G2 . | D3 . A2 . D3 . F#2 . | G2 . D3 . G2 . . .",
    drums: "k . s . k k s h",
  },
};

await useTweaks(settings);
