// Chooses the part of the world that is in sight. After `follow` or `fit`, drawing is in the world's units.

import { applyShake } from "./effects.js";
import { clamp, ease } from "./maths.js";
import { stage, useScreenUnits } from "./stage.js";

let frameSeconds = 0;
let jumps = true;
let isUsed = false;

/** `x`, `y`, `width` and `height` are what is in sight. */
export const camera = {
  x: 0,
  y: 0,
  zoom: 1,
  get width() {
    return stage.width / camera.zoom;
  },
  get height() {
    return stage.height / camera.zoom;
  },

  /** Glides after `target`, and stays within `margin` of a `world` of { width, height }, if there is one. */
  follow(target, world = null, { zoom = 1, margin = 0, rate = 6 } = {}) {
    camera.zoom = zoom;
    for (const [place, size] of [["x", "width"], ["y", "height"]]) {
      let wanted = target[place] - camera[size] / 2;
      if (world?.[size]) {
        const spare = world[size] - camera[size];
        wanted = spare < -2 * margin ? spare / 2 : clamp(wanted, -margin, spare + margin);
      }
      camera[place] = jumps ? wanted : ease(camera[place], wanted, rate, frameSeconds);
    }
    jumps = false;
    isUsed = true;
    useWorldUnits();
  },

  /** Shows the whole of a board, as large as fits in `area` of the screen. */
  fit(width, height, { margin = 8, area = stage.free, most = Infinity } = {}) {
    camera.zoom = Math.min(most, area.width / (width + margin * 2), area.height / (height + margin * 2));
    camera.x = width / 2 - (area.x + area.width / 2) / camera.zoom;
    camera.y = height / 2 - (area.y + area.height / 2) / camera.zoom;
    isUsed = true;
    useWorldUnits();
  },

  toWorld: ({ x, y }) => ({ x: camera.x + x / camera.zoom, y: camera.y + y / camera.zoom }),

  toScreen: ({ x, y }) => ({ x: (x - camera.x) * camera.zoom, y: (y - camera.y) * camera.zoom }),

  /** Where a spot of the world is, as the [x, y] that a check clicks or drags. */
  place(spot) {
    const { x, y } = spot.onScreen ? spot : camera.toScreen(spot);
    return [x / stage.width, y / stage.height].map((part) => Math.round(part * 1000) / 1000);
  },
};

/** Call before a frame is drawn. While no camera is used, the world's units are the screen's. */
export function tickCamera(dt) {
  frameSeconds = dt;
  if (!isUsed) {
    Object.assign(camera, { x: 0, y: 0, zoom: 1 });
    useWorldUnits();
  }
  isUsed = false;
}

/** The next `follow` goes straight to its target. */
export function resetCamera() {
  jumps = true;
}

export function useWorldUnits() {
  useScreenUnits();
  applyShake(stage.ctx);
  stage.ctx.scale(camera.zoom, camera.zoom);
  stage.ctx.translate(-camera.x, -camera.y);
}
