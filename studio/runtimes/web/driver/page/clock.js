// The game's clock, timers and animation frames. They move only in `runFrame`.

// Each reading moves the clock a little, so a loop that waits on it ends. After this many in one
// frame the loop is also held to real time, so that a slow game stays slow.
const READING_MS = 0.0005;
const FREE_READINGS = 20000;
const TIMER_ROUNDS = 5; // How often one timer may fire in a frame; a slow one must not pile up.

const clock = { now: 100, frameTime: 100, frame: 0, readings: 0, spinningSince: 0, hurried: true };

function readClock() {
  if (clock.read) return clock.read(); // A replay has the readings.
  const spun = ++clock.readings - FREE_READINGS;
  if (spun === 0) clock.spinningSince = real.now();
  if (spun > 0 && spun % 1000 === 0 && !clock.hurried) {
    while (real.now() - clock.spinningSince < spun * READING_MS);
  }
  return (clock.now += READING_MS);
}

const readDate = () => settings.epoch + Math.floor(readClock());

Performance.prototype.now = readClock;
getter(Performance.prototype, "timeOrigin", () => settings.epoch);
getter(Event.prototype, "timeStamp", () => clock.now);
getter(AnimationTimeline.prototype, "currentTime", () => clock.frameTime);
Date.now = readDate;
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (RealDate, given, kind) =>
    Reflect.construct(RealDate, given.length ? given : [readDate()], kind),
  apply: (RealDate) => new RealDate(readDate()).toString(),
});

const timers = new Map();
const frameCallbacks = new Map();
let lastId = 0;

function addTimer(callback, delay, given, repeats) {
  const wait = Math.max(delay | 0, repeats ? 4 : 0);
  const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
  timers.set(++lastId, { run, given, wait, repeats, due: clock.now + wait });
  return lastId;
}

window.setTimeout = (callback, delay, ...given) => addTimer(callback, delay, given, false);
window.setInterval = (callback, delay, ...given) => addTimer(callback, delay, given, true);
window.requestIdleCallback = (callback) =>
  addTimer(callback, 1, [{ didTimeout: false, timeRemaining: countdown(10) }], false);
window.clearTimeout = window.clearInterval = window.cancelIdleCallback = (id) =>
  void timers.delete(Number(id));
window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
  if (typeof callback !== "function") {
    const error = new TypeError("requestAnimationFrame was given something that is not a function.");
    rethrow(error, error);
  }
  frameCallbacks.set(++lastId, callback);
  return lastId;
};
window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) =>
  void frameCallbacks.delete(Number(id));

function countdown(ms) {
  return () => Math.max(0, (ms -= 0.01));
}

const channel = new MessageChannel();
const waitingForTask = [];
channel.port1.onmessage = () => waitingForTask.shift()();

function nextTask() {
  channel.port2.postMessage(0);
  return new real.Promise((resolve) => waitingForTask.push(resolve));
}

// A callback runs as a listener, so the browser reports what it throws as uncaught, at the game's
// own line. The task that follows lets its promises settle before the next one runs.
const caller = new EventTarget();
const call = new real.Event("call");
let called = nothing;
caller.addEventListener("call", () => called());

function inTask(callback) {
  called = callback;
  real.dispatch(caller, call);
  return nextTask();
}

function timersDue(until) {
  const due = [];
  for (const entry of timers) if (entry[1].due <= until) due.push(entry);
  return due.sort((a, b) => a[1].due - b[1].due);
}

function runTimer(id, timer) {
  clock.now = Math.max(clock.now, timer.due);
  if (timer.repeats) timer.due = clock.now + timer.wait;
  else timers.delete(id);
  timer.run.apply(window, timer.given);
}

async function runTimers(until) {
  for (let round = 0, due; round < TIMER_ROUNDS && (due = timersDue(until)).length; round++) {
    for (const [id, timer] of due) if (timers.has(id)) await inTask(() => runTimer(id, timer));
    if (clock.hurried && hasObservedChange()) await tellObservers();
  }
}

async function runFrame(ms) {
  clock.readings = 0;
  clock.frame++;
  const until = clock.frameTime + ms;
  if (timers.size) await runTimers(until);
  clock.frameTime = clock.now = Math.max(clock.now, until);
  if (!frameCallbacks.size) return nextTask(); // The page stays able to answer.
  for (const [id, callback] of [...frameCallbacks]) {
    if (frameCallbacks.delete(id)) await inTask(() => callback.call(window, clock.frameTime));
  }
}
