// Gives the canvas one pixel for each of the screen's, and keeps `settings.view` in sight.

import * as Phaser from "phaser";
import { settings } from "./settings.js";

const MOST_PIXELS = 4e6;
const { view } = settings;

/** On an upright screen the field is drawn taller, and on any phone its pictures larger. The rules never know. */
export const upright = { stretch: 1, grow: 1, lift: 0 };

export const shownY = (y) => view.height / 2 + (y - view.height / 2) * upright.stretch - upright.lift;

export function canvasSize() {
  const [width, height] = [Math.max(1, innerWidth), Math.max(1, innerHeight)];
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height)));
  return { width: Math.ceil(width * density), height: Math.ceil(height * density) };
}

/** Call from a scene's `create`. `onFit(area)` gets what is in sight, now and after each resize. */
export function fitCamera(scene, onFit) {
  function fit() {
    const zoom = Math.min(scene.scale.width / view.width, scene.scale.height / view.height);
    const [width, height] = [scene.scale.width / zoom, scene.scale.height / zoom];
    const spare = Math.min(1, height / view.height - 1);
    Object.assign(upright, { stretch: 1 + spare, grow: Math.max(1 + spare * 0.3, innerHeight < 500 ? 1.2 : 1), lift: spare * 70 });
    scene.cameras.main.setZoom(zoom).centerOn(view.width / 2, view.height / 2);
    onFit?.(new Phaser.Geom.Rectangle((view.width - width) / 2, (view.height - height) / 2, width, height));
  }
  fit();
  scene.scale.on(Phaser.Scale.Events.RESIZE, fit);
  scene.events.once(Phaser.Scenes.Events.SHUTDOWN, () => scene.scale.off(Phaser.Scale.Events.RESIZE, fit));
}
