import { camera, runGame } from "./kit/kit.js";
import { draw, drawCover } from "./draw.js";
import { react } from "./feedback.js";
import { toWorld, trayLayout } from "./layout.js";
import { levels } from "./levels.js";
import { drawMascot } from "./plants.js";
import { isCalm, newGame, update } from "./rules.js";
import { settings } from "./settings.js";
import { drawTray, useTray } from "./tray.js";

const hud = ({ seeds, wave, level }) => [`Seeds ${seeds}`, `Wave ${Math.max(1, wave)}/${levels[level].waves.length}`];

function describe(state) {
  const { seeds, wave, isFast, route, plants, bugs, level } = state;
  return {
    seeds,
    wave,
    isFast,
    isCalm: isCalm(state),
    bugs: bugs.length,
    plants: plants.map(({ kind, size, x, y }) => ({ kind, size, x, y })),
    rows: levels[level].rows,
    route: route.map(({ x, y }) => [x, y]),
    cards: Object.fromEntries(trayLayout().cards.map((card) => [card.kind, { cost: settings.plants[card.kind].cost, place: camera.place(card) }])),
    // From these a check works out where any tile is on the screen.
    corners: [{ x: 0, y: 0 }, { x: 10, y: 0 }, { x: 0, y: 10 }].map((cell) => camera.place(toWorld(cell))),
  };
}

runGame({
  levels,
  newGame,
  update(state, controls, dt) {
    useTray(state, controls);
    update(state, controls, dt);
  },
  react,
  draw,
  drawUi: drawTray,
  drawCover,
  drawMascot,
  hud,
  describe,
});
