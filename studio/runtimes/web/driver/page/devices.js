// A touch screen, if the device has one, and a gamepad, from its first use.

const TOUCH_FEATURES = { pointer: "coarse", hover: "none" };
const MEDIA_FEATURE = /\(\s*(?:any-)?(pointer|hover)\s*(?::\s*(\w+)\s*)?\)/g;

/** Rewrites a media query so that this browser answers it as the device would. */
function forDevice(query) {
  return String(query).replace(MEDIA_FEATURE, (_, feature, value) => {
    const has = settings.touch ? TOUCH_FEATURES[feature] : { pointer: "fine", hover: "hover" }[feature];
    return (value ? value === has : has !== "none") ? "(min-width: 0px)" : "(max-width: 0px)";
  });
}

const realMatchMedia = matchMedia.bind(window);
window.matchMedia = (query) => realMatchMedia(forDevice(query));

const adaptedSheets = new WeakSet();

function adaptRules(owner) {
  if (owner.media?.length) owner.media.mediaText = forDevice(owner.media.mediaText);
  for (const rule of (owner.styleSheet ?? owner).cssRules ?? []) adaptRules(rule);
}

function adaptStyleSheets() {
  for (const sheet of document.styleSheets) {
    if (adaptedSheets.has(sheet)) continue;
    adaptedSheets.add(sheet);
    try {
      adaptRules(sheet);
    } catch {
      // A sheet from another site cannot be read.
    }
  }
}

if (settings.touch) {
  const agent = navigator.userAgent.replace(/\(.*?\)/, "(Linux; Android 14)").replace("Safari", "Mobile Safari");
  getter(Navigator.prototype, "maxTouchPoints", () => 5);
  getter(Navigator.prototype, "userAgent", () => agent);
}

let gamepad = null;
Navigator.prototype.getGamepads = () => [gamepad, null, null, null];

/** Holds these buttons, by their numbers in the standard layout, and sets the sticks. */
function setGamepad(pressed, axes) {
  const isNew = !gamepad;
  gamepad = {
    ...{ id: "Gamepad (STANDARD GAMEPAD)", index: 0, connected: true, mapping: "standard" },
    timestamp: clock.now,
    axes: [0, 1, 2, 3].map((axis) => axes[axis] ?? 0),
    buttons: Array.from({ length: 17 }, (_, button) => pressed.includes(button)).map((isHeld) => ({
      ...{ pressed: isHeld, touched: isHeld, value: Number(isHeld) },
    })),
  };
  if (isNew) real.dispatch(window, fix(new real.Event("gamepadconnected"), "gamepad", gamepad));
}
