import { runGame, spot } from "./kit/kit.js";
import { drawMascot } from "./bunny.js";
import { draw, drawCover } from "./draw.js";
import { flamesOf } from "./enemies.js";
import { react } from "./feedback.js";
import { levels } from "./levels.js";
import { newGame, update } from "./rules.js";
import { settings } from "./settings.js";

function hud({ gems, gemCount }) {
  return gems.length ? `Gems ${gemCount - gems.length} / ${gemCount}` : "Find the portal";
}

function describe({ level, bunny, portal, gems, slimes, seeds, spinners }) {
  return {
    bunny: spot(bunny),
    portal: spot(portal),
    gems: gems.map(spot),
    slimes: slimes.map(spot),
    dangers: [...slimes, ...seeds, ...spinners.flatMap(flamesOf)].map(spot),
    tile: settings.tile,
    rows: levels[level].rows,
  };
}

runGame({ levels, newGame, update, react, draw, drawCover, drawMascot, hud, describe });
