// Where the board and the tray are. On an upright screen the board is turned, so that it fills the screen too.

import { camera, stage } from "./kit/kit.js";
import { settings } from "./settings.js";

const { tile } = settings;
const TRAY = { beside: 92, below: 168 };

const turn = ({ x, y }) => (stage.upright ? { x: y, y: x } : { x, y });

/** The middle of a tile, in the world. */
export const toWorld = ({ x, y }) => turn({ x: (x + 0.5) * tile, y: (y + 0.5) * tile });

export const toCell = ({ x, y }) => turn({ x: Math.floor(x / tile), y: Math.floor(y / tile) });

export const boardSize = (rows) => turn({ x: rows[0].length * tile, y: rows.length * tile });

export function fitBoard(rows) {
  const { free, upright } = stage;
  const area = upright ? { ...free, height: free.height - TRAY.below } : { ...free, width: free.width - TRAY.beside };
  const size = boardSize(rows);
  camera.fit(size.x, size.y, { area, margin: 4 });
}

/** The cards of the plants, and the button, in the screen's units. */
export function trayLayout() {
  const { x, y, width, height } = stage.free;
  const kinds = Object.keys(settings.plants);
  const card = (kind, place) => ({ kind, onScreen: true, ...place });
  if (stage.upright) {
    const step = Math.min(130, width / kinds.length);
    const across = (i) => x + width / 2 + (i - (kinds.length - 1) / 2) * step;
    return {
      cards: kinds.map((kind, i) => card(kind, { x: across(i), y: y + height - 112, width: step - 10, height: 98 })),
      go: { x: x + width / 2, y: y + height - 26, width: 220, height: 52 },
    };
  }
  const step = Math.min(104, (height - 54) / kinds.length);
  const [middle, top] = [x + width - 42, y + (height - 54 - step * kinds.length) / 2];
  return {
    cards: kinds.map((kind, i) => card(kind, { x: middle, y: top + (i + 0.5) * step, width: 84, height: step - 9 })),
    go: { x: middle, y: top + step * kinds.length + 29, width: 84, height: 50 },
  };
}
