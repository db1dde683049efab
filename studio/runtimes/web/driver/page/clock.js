// The game's clock, timers and animation frames. They move only in `runFrame`.

// Each reading moves the clock a little, so a loop that waits on it ends. After this many in one
// frame the loop is also held to real time, so that a slow game stays slow.
const READING_MS = 0.0005;
const FREE_READINGS = 20000;
const TIMER_ROUNDS = 5; // How often one timer may fire in a frame; a slow one must not pile up.

const clock = { now: 100, frameTime: 100, readings: 0, spinningSince: 0, hurried: false };

function readClock() {
  const spun = ++clock.readings - FREE_READINGS;
  if (spun === 0) clock.spinningSince = real.now();
  if (spun > 0 && spun % 1000 === 0 && !clock.hurried) {
    while (real.now() - clock.spinningSince < spun * READING_MS);
  }
  return (clock.now += READING_MS);
}

const readDate = () => settings.epoch + Math.floor(readClock());
const getter = (owner, name, get) => Object.defineProperty(owner, name, { get, configurable: true });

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

// Each callback gets a task of its own. So its promises settle before the next one runs, and the
// browser reports what it throws as uncaught, at the game's own line.
const channel = new MessageChannel();
const tasks = [];
channel.port1.onmessage = () => tasks.shift()();

function inTask(callback) {
  return new real.Promise((resolve) => {
    tasks.push(callback, resolve);
    channel.port2.postMessage(0);
    channel.port2.postMessage(0);
  });
}

async function runTimers(until) {
  for (let round = 0; round < TIMER_ROUNDS; round++) {
    const due = [...timers].filter(([, timer]) => timer.due <= until);
    for (const [id, timer] of due.sort((a, b) => a[1].due - b[1].due)) {
      await inTask(() => {
        if (!timers.has(id)) return;
        clock.now = Math.max(clock.now, timer.due);
        if (timer.repeats) timer.due = clock.now + timer.wait;
        else timers.delete(id);
        timer.run.apply(window, timer.given);
      });
    }
  }
}

async function runFrame(ms) {
  clock.readings = 0;
  const until = clock.frameTime + ms;
  await runTimers(until);
  clock.frameTime = clock.now = Math.max(clock.now, until);
  const steps = [...frameCallbacks].map(([id, callback]) =>
    inTask(() => frameCallbacks.delete(id) && callback.call(window, clock.frameTime)),
  );
  await steps.at(-1);
}
