// Sees each input event before the game does.
//
// The tab sends real events, and then releases a key that no keyboard has. Once that has arrived,
// so has all the rest. What Qt cannot express, such as the right-hand Shift, is put right here.
//
// A deaf run gets the same keys and clicks as the recorded one, but the game's listeners do not.
// So hover, focus, selection and scrolling look the same in both, and only the game's own answer
// can differ. Events that merely follow the pointer or the focus, such as mouseenter, get through.

const LAST_KEY = "F24";
const ARRIVAL_MS = 5000;
const INPUT_TYPES = [
  ...["keydown", "keyup", "keypress", "beforeinput", "input", "change", "selectstart", "wheel"],
  ...["pointerdown", "pointerup", "pointermove", "pointerrawupdate", "dragstart"],
  ...["mousedown", "mouseup", "mousemove", "click", "dblclick", "auxclick", "contextmenu"],
  ...["touchstart", "touchmove", "touchend"],
];

const SCROLLING_KEYS = /^( |Arrow|Page|Home|End|Tab)/;

const arriving = { corrections: {}, counts: {}, heard: [], keys: [], done: nothing };
const canceledBefore = new Set(settings.canceled);
const cancel = Function.call.bind(Event.prototype.preventDefault);

function hearInput(event) {
  if (!event.isTrusted) return;
  const { type } = event;
  const { corrections, counts, heard, keys, done } = leader.arriving;
  if (event.key === LAST_KEY) return event.stopImmediatePropagation(), done();
  const correction = type.startsWith("key") ? corrections[type]?.shift() : corrections[type];
  for (const [name, value] of Object.entries(correction ?? {})) fix(event, name, value);
  if (takeOverPointer(event)) return event.stopImmediatePropagation();
  const name = `${type} ${(counts[type] = (counts[type] ?? 0) + 1)}`;
  if (type === "keydown") keys.push(event);
  if (leader.settings.deaf) {
    event.stopImmediatePropagation();
    // A click's default, such as following a link or ticking a box, is part of the game.
    if (type === "click" || canceledBefore.has(name)) event.preventDefault();
  } else {
    heard.push([name, event]);
  }
}

function listenToInput() {
  for (const type of INPUT_TYPES) real.listen(type, hearInput, { capture: true, passive: false });
}

listenToInput();

// The tab's window need not be the active one, and a game would pause for that.
const keepFocus = (event) => event.isTrusted && event.target === window && event.stopImmediatePropagation();
real.listen("blur", keepFocus, true);
Document.prototype.hasFocus = () => true;

real.listen(
  "click",
  (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
    if (link) tell("link", String(link.href));
  },
  true,
);

function isFocusOutOfReach() {
  const focused = document.activeElement;
  return focused instanceof HTMLIFrameElement && !focused.contentDocument;
}

function mayHaveScrolled(key) {
  if (key.defaultPrevented || !SCROLLING_KEYS.test(key.key)) return false;
  const page = key.view?.document;
  const overflows = (each) => each.scrollHeight > each.clientHeight || each.scrollWidth > each.clientWidth;
  const scrolls = (each) => each === page.scrollingElement || /auto|scroll/.test(getComputedStyle(each).overflow);
  return !page || page.querySelectorAll("*").values().some((each) => overflows(each) && scrolls(each));
}

/** Has the tab send events, and waits for them. Lists the types that the game canceled. */
async function sendInput(events, corrections) {
  listenToInput(); // `document.write` may have removed every listener.
  arriving.corrections = corrections;
  await new real.Promise((resolve) => {
    let waited = 0;
    // Counted in ticks, so that a busy machine does not use up the time.
    const ticks = real.interval(() => {
      if ((waited += 50) >= ARRIVAL_MS || isFocusOutOfReach()) arriving.done();
    }, 50);
    arriving.done = () => (real.clearInterval(ticks), resolve());
    tell("input", events);
  });
  // The browser scrolls in its next frame, and the game must not run ahead of that.
  if (arriving.keys.splice(0).some(mayHaveScrolled)) await realFrame(), await realFrame();
  const canceled = arriving.heard.splice(0).filter(([, event]) => event.defaultPrevented);
  if (settings.notesCanceled) for (const [name] of canceled) tell("canceled", name);
  return canceled.map(([, event]) => event.type);
}
