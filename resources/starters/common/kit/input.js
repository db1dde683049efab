// Turns keys, fingers and gamepads into named actions such as "left" or "jump".

export const DIRECTION_KEYS = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  up: ["ArrowUp", "KeyW"],
  down: ["ArrowDown", "KeyS"],
};

const STICK_THRESHOLD = 0.4;
const MENU_BUTTONS = { 0: "confirm", 9: "pause" };

// Even a tap that begins and ends between two frames counts as held for this many steps.
const SHORTEST_HOLD = 8;

/** A source is whatever holds an action down: a key code, a finger or a gamepad. */
export function createInput() {
  const sources = new Map();
  const fresh = new Map();
  let pressed = [];

  return {
    /** Sets the actions that `source` holds. An empty list lets go. */
    hold(source, actions) {
      for (const action of actions) {
        if (sources.get(source)?.includes(action)) continue;
        pressed.push(action);
        fresh.set(action, SHORTEST_HOLD);
      }
      if (actions.length) sources.set(source, actions);
      else sources.delete(source);
    },

    releaseAll() {
      sources.clear();
    },

    /** Keeps the key that starts a game from also acting in it. */
    forgetPresses() {
      fresh.clear();
      pressed = [];
    },

    /** The controls for one step: actions that are `held`, and those newly `pressed`, in order. */
    read() {
      const held = [...new Set([...[...sources.values()].flat(), ...fresh.keys()])];
      const controls = { held, pressed };
      pressed = [];
      for (const [action, steps] of fresh) {
        if (steps > 1) fresh.set(action, steps - 1);
        else fresh.delete(action);
      }
      return controls;
    },
  };
}

/** -1, 0 or 1 from a pair of opposite actions. */
export const axis = ({ held }, less, more) => held.includes(more) - held.includes(less);

export const isShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;

/** `keys` maps each action to its `event.code` values. */
export function listenToKeys(input, keys) {
  addEventListener("keydown", (event) => {
    const actions = Object.keys(keys).filter((action) => keys[action].includes(event.code));
    if (!actions.length || isShortcut(event)) return;
    event.preventDefault();
    input.hold(event.code, actions);
  });
  addEventListener("keyup", (event) => input.hold(event.code, []));
  addEventListener("blur", input.releaseAll);
}

/**
 * Returns `poll()`. The stick and the cross give the directions, and A, B, X, Y and the shoulder buttons give the
 * other actions of `keys`, in order. It returns what was newly pressed for menus: a direction, "confirm" or "pause".
 */
export function listenToGamepads(input, keys) {
  const others = Object.keys(keys).filter((action) => !(action in DIRECTION_KEYS));
  let [isConnected, before] = [false, []];
  addEventListener("gamepadconnected", () => (isConnected = true));

  return function poll() {
    if (!isConnected) return [];
    const [actions, menu] = [[], []];
    for (const { buttons, axes } of navigator.getGamepads().filter(Boolean)) {
      const isDown = (index) => buttons[index]?.pressed;
      const leaning = { up: -axes[1], down: axes[1], left: -axes[0], right: axes[0] };
      const ways = Object.keys(leaning).filter((way, i) => isDown(12 + i) || leaning[way] > STICK_THRESHOLD);
      actions.push(...ways, ...others.slice(0, 6).filter((_, i) => isDown(i)));
      menu.push(...ways, ...Object.keys(MENU_BUTTONS).filter(isDown).map((index) => MENU_BUTTONS[index]));
    }
    input.hold("gamepad", actions);
    const fresh = menu.filter((each) => !before.includes(each));
    before = menu;
    return fresh;
  };
}
