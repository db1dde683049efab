import * as Phaser from "phaser";
import { createFlow, spot } from "./kit/kit.js";
import { levels } from "./levels.js";
import { newGame, update } from "./rules.js";
import { Boot } from "./scenes/boot.js";
import { Cover } from "./scenes/cover.js";
import { Play } from "./scenes/play.js";
import { Sky } from "./scenes/sky.js";
import { canvasSize } from "./screen.js";
import { settings } from "./settings.js";

function hud({ level, aliens }) {
  const king = aliens.find((alien) => alien.kind === "king");
  if (!king) return `Wave ${level + 1} / ${levels.length}`;
  return { text: `King ${Math.ceil((100 * king.health) / settings.aliens.king.health)}%`, urgent: true };
}

function describe({ cat, aliens, orbs, fish, lasers }) {
  const moving = (thing) => ({ ...spot(thing), vx: Math.round(thing.vx), vy: Math.round(thing.vy) });
  return {
    cat: spot(cat),
    aliens: aliens.map((alien) => ({ ...spot(alien), kind: alien.kind })),
    orbs: orbs.map(moving),
    fish: fish.map(spot),
    lasers: lasers.map(moving),
  };
}

const flow = await createFlow({ levels, newGame, update, hud, describe });
const game = new Phaser.Game({
  type: Phaser.WEBGL,
  canvas: document.getElementById("stage"),
  backgroundColor: settings.theme.shade,
  scale: { mode: Phaser.Scale.NONE, parent: null, ...canvasSize() },
  render: { antialiasGL: false, maxTextures: 1 }, // Faster without a graphics card.
  fps: { smoothStep: false }, // Smoothing would slow the game down on a slow computer.
  audio: { noAudio: true }, // kit/sound.js makes the sounds.
  banner: false,
  scene: [Boot, Sky, Cover, Play],
});
game.registry.set("flow", flow);

addEventListener("resize", () => {
  const { width, height } = canvasSize();
  game.scale.resize(width, height);
});
