// On-screen controls, shown on a touch screen and hidden again after a key.

import { DIRECTION_KEYS } from "./input.js";

const DEAD_ZONE = 12;

/** The controls that reach every action of `keys`. `settings.touch` may replace either part, or be false. */
export function touchControls({ keys = {}, touch }) {
  if (touch === false) return { pad: null, buttons: {} };
  const others = Object.keys(keys).filter((action) => !(action in DIRECTION_KEYS));
  return {
    pad: keys.up || keys.down ? "eight" : keys.left || keys.right ? "sides" : null,
    buttons: Object.fromEntries(others.map((action) => [action, action[0].toUpperCase() + action.slice(1)])),
    ...touch,
  };
}

/**
 * `pad` is "sides" (left and right), "four" (one direction at a time), "eight" (diagonals too) or null.
 * `buttons` maps an action to its label.
 */
export function addTouchControls(input, { pad, buttons }) {
  const root = document.getElementById("touch");
  const { classList } = document.body;
  if (pad) {
    const padElement = addElement(root, `pad ${pad}`);
    const directions = pad === "sides" ? ["left", "right"] : ["left", "right", "up", "down"];
    for (const action of directions) addElement(padElement, "key").dataset.action = action;
    followFingers(input, padElement, (x, y) => padActions(pad, x, y));
  }

  for (const [action, label] of Object.entries(buttons)) {
    const button = addElement(root, "key");
    button.dataset.action = action;
    button.textContent = label;
    followFingers(input, button, () => [action]);
  }

  if (root.children.length) classList.add(pad && pad !== "sides" ? "tall-controls" : "low-controls");
  classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
  addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "mouse") classList.add("touch");
  });
  addEventListener("keydown", () => classList.remove("touch"));
  root.addEventListener("contextmenu", (event) => event.preventDefault());
}

function addElement(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className }));
}

function padActions(pad, x, y) {
  const across = x < 0 ? "left" : "right";
  const along = y < 0 ? "up" : "down";
  if (pad === "sides") return [across];
  if (Math.hypot(x, y) < DEAD_ZONE) return [];
  const slope = Math.abs(y / x);
  if (pad === "eight" && slope > 0.45 && slope < 2.2) return [across, along];
  return [slope < 1 ? across : along];
}

/** `actionsAt` gets the finger's offset from the middle, so a thumb can slide between arrows. */
function followFingers(input, element, actionsAt) {
  function hold(event, actions) {
    input.hold(`finger ${event.pointerId}`, actions);
    for (const key of [element, ...element.children]) {
      key.classList.toggle("held", actions.includes(key.dataset.action));
    }
  }
  function follow(event) {
    if (!element.hasPointerCapture(event.pointerId)) return;
    const { x, y, width, height } = element.getBoundingClientRect();
    hold(event, actionsAt(event.clientX - x - width / 2, event.clientY - y - height / 2));
  }
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    follow(event);
  });
  element.addEventListener("pointermove", follow);
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, (event) => hold(event, []));
  }
}
