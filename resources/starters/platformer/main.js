import { runGame, spot } from "./kit/kit.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { drawMascot } from "./fox.js";
import { levels } from "./levels.js";
import { newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud({ fireflies }) {
  const caught = fireflies.filter((firefly) => firefly.caught).length;
  return `Fireflies ${caught} / ${fireflies.length}`;
}

function describe({ fox, islands, lantern, fireflies, mushrooms, beetles, thorns }) {
  return {
    fox: { ...spot(fox), vx: Math.round(fox.vx), vy: Math.round(fox.vy), island: fox.island },
    islands: islands.map((island) => ({ ...spot(island), width: island.width, drifts: island.drifts })),
    lantern: spot(lantern),
    caught: fireflies.filter((firefly) => firefly.caught).length,
    mushrooms: mushrooms.map(spot),
    dangers: [...beetles, ...thorns].map(spot),
  };
}

runGame({ levels, newGame, update, react, draw, drawCover, drawMascot, hud, describe });
