// The mouse or one finger on the canvas: where it is, what it presses and what it drags.

import { camera } from "./camera.js";
import { stage } from "./stage.js";

const USUAL_REACH = 28;

const changes = []; // Presses and releases wait here, so that each has a step of its own.
let latest = { x: 0, y: 0 };
let buttons = [];

/** `x` and `y` are in the world, and `screen` has them on the screen. */
export const pointer = { x: 0, y: 0, screen: latest, down: false, pressed: false, released: false };

let dragged = null;

/** The action of the canvas button that is held down. */
export let heldButton = null;

export const addButton = (area) => buttons.push(area);

export function clearButtons() {
  buttons = [];
}

export function resetPointer() {
  changes.length = 0;
  dragged = null;
  pointer.down = false;
}

export function listenToPointer(canvas, input) {
  let finger = null;
  const find = ({ clientX, clientY }) => ({ x: (clientX / innerWidth) * stage.width, y: (clientY / innerHeight) * stage.height });
  const buttonAt = (spot) => buttons.findLast((area) => covers(area, spot));

  canvas.addEventListener("pointerdown", (event) => {
    if (finger !== null || event.button) return;
    finger = event.pointerId;
    latest = find(event);
    const button = buttonAt(latest);
    heldButton = button?.action ?? null;
    if (!button) changes.push({ ...latest, down: true });
    if (heldButton) input.hold("canvas button", [heldButton]);
  });
  addEventListener("pointermove", (event) => {
    if (finger !== null && event.pointerId !== finger) return;
    latest = find(event);
    canvas.style.cursor = buttonAt(latest)?.action ? "pointer" : "";
  });
  for (const type of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(type, (event) => {
      if (finger === null || (type !== "blur" && event.pointerId !== finger)) return;
      if (type === "pointerup") latest = find(event);
      finger = heldButton = null;
      input.hold("canvas button", []);
      changes.push({ ...latest, down: false });
    });
  }
}

/** Brings `pointer` up to date for one step. */
export function readPointer() {
  const { x, y, down = pointer.down } = changes.shift() ?? latest;
  const [pressed, released] = [down && !pointer.down, !down && pointer.down];
  return Object.assign(pointer, camera.toWorld({ x, y }), { screen: { x, y }, down, pressed, released });
}

/**
 * Call in each step. Returns null, or { thing, x, y, dropped } while one of `things` is dragged; x and y are in the
 * world. A thing has its middle at `x`, `y`, and a `radius`, or a `width` and `height`. One that is drawn in
 * `drawUi` has `onScreen: true`.
 */
export function drag(things) {
  if (pointer.pressed) dragged = things.findLast((thing) => covers(thing, thing.onScreen ? pointer.screen : pointer));
  else if (!pointer.down && !pointer.released) dragged = null;
  return dragged ? { thing: dragged, x: pointer.x, y: pointer.y, dropped: pointer.released } : null;
}

function covers({ x, y, width, height, radius = USUAL_REACH }, spot) {
  if (width === undefined) return Math.hypot(spot.x - x, spot.y - y) <= radius;
  return Math.abs(spot.x - x) <= width / 2 && Math.abs(spot.y - y) <= (height ?? width) / 2;
}
