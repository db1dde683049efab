// Logs each event that the player causes, before the game gets it. Of its fields, only those are
// kept that differ from the event before. Nothing that is typed into a password field is kept.

// The game may never come back from one of these, so the view gets it first.
const SENT_AT_ONCE = /^(key(down|up)|(pointer|mouse)(down|up)|touch(start|end)|click|change|submit|drop)$/;
const OF_THE_WINDOW = ["focus", "blur"];
const TYPING = /^(key|beforeinput|input|change)/;
const LEAVING_KEYS = ["Enter", "Tab", "Escape"];
const MAX_VALUE = 10000;

const lastFields = {};
const passwordFields = new WeakSet(); // One may be switched to show its text.
const secretKeys = new Set();
let lastTarget = "";

/** Describes a node's place: an id, or 0 for the document, and then a child's number at each level. */
function pathTo(node) {
  if (!(node instanceof Node)) return [];
  const steps = [];
  for (; node !== document; node = node.parentNode ?? node.host) {
    if (!node) return [];
    if (typeof node.id === "string" && node.id && document.getElementById(node.id) === node) return [node.id, ...steps];
    let number = node instanceof ShadowRoot ? -1 : 0;
    for (let before = node; (before = before.previousElementSibling); ) number++;
    steps.unshift(number);
  }
  return [0, ...steps];
}

function isPassword(node) {
  if (node instanceof HTMLInputElement && /password/.test(node.type + node.autocomplete)) passwordFields.add(node);
  return passwordFields.has(node);
}

function isSecret(event, target) {
  if (event.type === "keyup" && secretKeys.delete(event.code)) return true; // The focus may have moved on.
  if (!isPassword(target) || !TYPING.test(event.type) || LEAVING_KEYS.includes(event.key)) return false;
  if (event.type === "keydown") secretKeys.add(event.code);
  return true;
}

const fingersOf = (list) => [...list].map((each) => [each.identifier, each.clientX, each.clientY, pathTo(each.target)]);

/** What else the replay needs for an event: often what the browser has done to the page. */
function detailsOf(event, target) {
  const { type } = event;
  if (type.startsWith("touch")) return [fingersOf(event.touches), fingersOf(event.changedTouches)];
  if (type === "input" || type === "change") return [String(target.value ?? target.textContent).slice(0, MAX_VALUE), target.checked];
  if (type === "scroll") return target === document ? [scrollX, scrollY] : [target.scrollLeft, target.scrollTop];
  if (type === "pointerlockchange") return pathTo(document.pointerLockElement);
  if (type === "visibilitychange") return [document.hidden];
  if (type.startsWith("gamepad")) return noteGamepads(readGamepads()), [event.gamepad.index];
  return event.relatedTarget ? pathTo(event.relatedTarget) : [];
}

function logEvent(event, number, fields) {
  if (!event.isTrusted || !hasLoaded || log.isFull || isInsideTask()) return;
  const [{ type }, [target]] = [event, event.composedPath()];
  if (OF_THE_WINDOW.includes(type) && target !== window) return;
  if (isSecret(event, target)) return void noteGap("password");
  log.event = event;
  const changed = [];
  fields.forEach((name, place) => {
    if (event[name] !== lastFields[name]) changed.push(place, (lastFields[name] = event[name]));
  });
  const path = pathTo(target);
  const isSameTarget = real.stringify(path) === lastTarget;
  lastTarget = real.stringify(path);
  const details = detailsOf(event, target);
  const rest = details.length ? [isSameTarget ? 0 : path, details] : isSameTarget ? [] : [path];
  beginTask(TASK.event, ticksOf(stampOf(event)), number, changed, ...rest);
  if (SENT_AT_ONCE.test(type) && !event.repeat) send();
}

EVENT_TYPES.forEach(({ type, fields }, number) => {
  real.listen(type, (event) => logEvent(event, number, fields), { capture: true, passive: true });
});

const readGamepads = Navigator.prototype.getGamepads?.bind(navigator);
let lastGamepads = "";

function noteGamepads(pads) {
  const stamps = pads.map((pad) => pad?.timestamp).join("");
  if (stamps === lastGamepads) return pads;
  lastGamepads = stamps;
  const buttonsOf = (pad) => pad.buttons.map(({ pressed, value }) => (pressed ? value : -value));
  write([NOTE.gamepads, pads.map((pad) => pad && [pad.id, pad.mapping, buttonsOf(pad), [...pad.axes]])]);
  return pads;
}

if (readGamepads) Navigator.prototype.getGamepads = () => noteGamepads(readGamepads());
