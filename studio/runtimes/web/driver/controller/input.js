// Gathers input for the tab to send as real events, and keeps track of what is held.

const MOUSE_BUTTONS = { MouseLeft: 0, MouseMiddle: 1, MouseRight: 2 };
const MAX_UNSENT = 200; // The tab sends them all at once, and can do nothing else meanwhile.
const HELD_PAINT_MS = 700;
const MOVES = ["pointermove", "pointerrawupdate", "mousemove"];

const held = new Set();
let [unsent, corrections, mouse] = [[], {}, null];

const screenSize = () => [gameWindow().innerWidth, gameWindow().innerHeight];
const mousePlace = () => (mouse ??= screenSize().map((side) => Math.round(side / 2)));

/** Sends what has been gathered. Lists the types of the events that the game canceled. */
async function sendInput() {
  const [events, fixes] = [unsent, corrections];
  [unsent, corrections] = [[], {}];
  await pageReady();
  if (!events.length || settings.withoutInput) return [];
  await leaveReplay();
  const stamped = { ms: Math.round(run.frames * FRAME_MS), events };
  const canceled = await onPage(page.sendInput(stamped, fixes));
  if (page) await onPage(page.loadsEnded());
  await pageReady();
  stopAtError();
  return canceled ?? [];
}

function queueKey(type, code, fixes, text) {
  unsent.push([type, code, text ?? null]);
  (corrections[type] ??= []).push({ ...(code && { code }), ...settings.keys[code], ...fixes });
}

function checkKey(code) {
  if (Object.hasOwn(settings.keys, code) || Object.hasOwn(MOUSE_BUTTONS, code)) return;
  throw new StepError(`There is no key ${quoted(code)}. Name keys as KeyboardEvent.code does: ${settings.keyNames}.`);
}

function setHeld(code, isHeld) {
  checkKey(code);
  if (held.has(code) === isHeld) return;
  if (unsent.length >= MAX_UNSENT) throw new StepError(`Keys went down and up over ${MAX_UNSENT} times while no time passed.`);
  held[isHeld ? "add" : "delete"](code);
  if (code in MOUSE_BUTTONS) unsent.push([isHeld ? "mousedown" : "mouseup", ...mousePlace(), MOUSE_BUTTONS[code]]);
  else queueKey(isHeld ? "keydown" : "keyup", code);
}

/** Moves the mouse to a place, in pixels. With `by`, the game is told that it moved so far. */
async function moveMouse(place, by) {
  const before = mousePlace();
  const [movementX, movementY] = by ?? [place[0] - before[0], place[1] - before[1]];
  await sendInput();
  unsent.push(["mousemove", ...(mouse = place)]);
  for (const type of MOVES) corrections[type] = { movementX, movementY };
  await sendInput();
}

/** Puts fingers down, moves them or lifts them. True if the game canceled that. */
async function sendTouch(type, places) {
  await sendInput();
  // The window's browser drops touches until a page has painted, or for half a second.
  while (settings.paced && page && performance.now() < run.pageBegan + HELD_PAINT_MS) await onPage(page.realFrame());
  unsent.push([type, places]);
  return (await sendInput()).includes(type);
}

/** Sends the mouse events and the click with which a browser follows a tap. */
async function sendTap([x, y]) {
  unsent.push(["mousemove", x, y], ["mousedown", x, y, 0], ["mouseup", x, y, 0]);
  corrections = { isTap: true, click: { pointerType: "touch" } };
  await sendInput();
}
