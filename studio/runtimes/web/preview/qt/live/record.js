// Keeps what a replay needs, and hands it to the view in small pieces, so that the view has it even
// if the page freezes or crashes. It runs after `pause.js`, and so sees the game's time, in which
// there are no pauses. `driver/page/recorded.js` describes the log.
//
// It calls none of the game's code until the creator asks for a report, and measures no layout.

const SEND_MS = 250;
const MAX_STORAGE = 1 << 20;
const MAX_UNSENT = 100000; // Entries. Only a page that never rests gets so far.
const MAX_ORIGINS = 100;
const SEED_STEP_INVERSE = 0x144cbc89; // Of the step by which `chance.js` moves its seed.

const tell = (kind, text) => real.say(`${settings.token}${kind}${text}`);
const gameNow = performance.now.bind(performance);
const gameDate = Date.now;
const ticksOf = (ms) => Math.round(ms * TICKS_A_MS);

const log = { unsent: [], size: 0, isFull: false, depth: 0, event: null };
const task = { tick: ticksOf(gameNow()), seed, readings: 0 };
const firstTick = task.tick;
let shownTick = firstTick;
let epoch = gameDate() - Math.floor(firstTick / TICKS_A_MS);

function write(entry) {
  if (!log.isFull && log.unsent.push(entry) > MAX_UNSENT) giveUp();
}

function beginTask(kind, tick, ...rest) {
  write([kind, tick - task.tick, Math.imul(seed - task.seed, SEED_STEP_INVERSE), ...rest]);
  task.tick = tick;
  task.seed = seed;
  task.readings = 0;
  shownTick = Math.max(shownTick, tick);
}

const beginTaskNow = (kind, ...rest) => beginTask(kind, ticksOf(gameNow()), ...rest);

/** Whether the game is running now. What it causes itself, it will cause in the replay too. */
const isInsideTask = () => log.depth > 0 || Boolean(log.event?.eventPhase);

function callGame(run, given) {
  log.depth++;
  try {
    return run.apply(window, given);
  } finally {
    log.depth--;
  }
}

function giveUp() {
  Object.assign(log, { unsent: [], isFull: true });
  tell("F", "");
}

function send() {
  if (!log.unsent.length) return;
  const [text, seconds] = [real.stringify(log.unsent).slice(1, -1), (shownTick - firstTick) / TICKS_A_MS / 1000];
  log.unsent = [];
  if ((log.size += text.length) > settings.maxLog || seconds > settings.maxSeconds) giveUp();
  else tell("L", `${seconds} ${text}`);
}

real.interval(() => {
  // The date runs on while a computer sleeps, and the page's clock does not.
  const trueEpoch = gameDate() - Math.floor(gameNow());
  if (Math.abs(trueEpoch - epoch) > 1000) write([NOTE.epoch, (epoch = trueEpoch)]);
  send();
}, SEND_MS);

const gaps = new Set();
const noteGap = (name) => gaps.has(name) || (gaps.add(name), tell("G", name));

// The clock. Within one task it moves by whole milliseconds, so that few readings need a note.

function readClock() {
  const tick = ticksOf(gameNow());
  if (tick >= shownTick + (task.readings ? TICKS_A_MS : 1)) {
    write([NOTE.reading, task.readings, (shownTick = tick) - task.tick]);
  }
  task.readings++;
  return shownTick / TICKS_A_MS;
}

const readDate = () => epoch + Math.floor(readClock());
const getterOf = (owner, name) => Object.getOwnPropertyDescriptor(owner, name).get;
const stampOf = Function.call.bind(getterOf(Event.prototype, "timeStamp"));

Performance.prototype.now = readClock;
Object.defineProperty(Event.prototype, "timeStamp", { get() { return ticksOf(stampOf(this)) / TICKS_A_MS; } });
Date.now = readDate;
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (GameDate, given, kind) => Reflect.construct(GameDate, given.length ? given : [readDate()], kind),
  apply: (GameDate) => new GameDate(readDate()).toString(),
});

{
  const audioTime = getterOf(BaseAudioContext.prototype, "currentTime");
  let [first, noted] = [null, 0];
  Object.defineProperty(AudioContext.prototype, "currentTime", {
    configurable: true,
    get() {
      const time = audioTime.call(this);
      if ((first ??= this) === this && time !== noted) write([NOTE.audioTime, (noted = time)]);
      return time;
    },
  });
}

// Timers and frames.

const timersMade = new Map();

for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
  const start = window[name];
  window[name] = (callback, delay, ...given) => {
    if (log.isFull) return start(callback, delay, ...given);
    const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
    const key = delayKey(delay, repeats);
    const number = timersMade.get(key) ?? 0;
    if (number === 0) write([NOTE.delay, key]);
    timersMade.set(key, number + 1);
    return start(() => (beginTaskNow(TASK.timer, key, number), callGame(run, given)), delay);
  };
}

const requestFrame = window.requestAnimationFrame;
let lastStamp = null;

window.requestAnimationFrame = window.webkitRequestAnimationFrame = (run) => {
  if (typeof run !== "function") return requestFrame(run);
  return requestFrame((stamp) => {
    if (stamp !== lastStamp) beginTask(TASK.frame, ticksOf((lastStamp = stamp)));
    callGame(run, [ticksOf(stamp) / TICKS_A_MS]);
  });
};

// Loads, and what a recording cannot hold.

let [hasLoaded, origins] = [false, 0];

watchArrivals(
  (id) => {
    hasLoaded ||= id === "page 1 load";
    if (hasLoaded && window.length) noteGap("frames");
    beginTaskNow(TASK.arrival, id);
  },
  (reason, origin) => {
    // If this goes uncaught, the browser names this script, and not the game's line.
    const found = /^\s+at .*?((?:http|webpack[a-z-]*):\/\/\S+):(\d+):\d+\)?$/m.exec(origin.stack);
    if (found && origins++ < MAX_ORIGINS) tell("O", real.stringify([String(reason), found[1], Number(found[2])]));
  },
);

for (const [name, gap] of [["Worker", "worker"], ["WebSocket", "network"]]) {
  window[name] = new Proxy(window[name], {
    construct(Real, given, kind) {
      if (!String(given[0]).includes(location.hostname) || gap !== "network") noteGap(gap); // Not a dev server's own.
      return Reflect.construct(Real, given, kind);
    },
  });
}
const openDatabase = IDBFactory.prototype.open;
IDBFactory.prototype.open = function (...given) {
  noteGap("database");
  return openDatabase.apply(this, given);
};

// Tweaks. A moved one is saved in the game's files, so the replay needs the value that it had.

let tweaksAtStart = {};
{
  const fetchFile = window.fetch;
  window.fetch = (...given) =>
    !TWEAKS_FILE.test(given[0]?.url ?? given[0])
      ? fetchFile(...given)
      : fetchFile(...given).then((answer) => {
          real.json(answer.clone()).then((file) => (tweaksAtStart = { ...file?.tweaks }), () => {});
          return answer;
        });
}

real.listen("tweaks", (event) => {
  if (isInsideTask()) return;
  log.event = event;
  beginTaskNow(TASK.tweaks, real.stringify(event.detail));
  for (const name of Object.keys(event.detail ?? {})) {
    if (tweaksAtStart[name]) write([NOTE.tweaksBefore, name, tweaksAtStart[name].value]);
    delete tweaksAtStart[name];
  }
}, true);

// The start, and the two things that the view asks.

function storedNow() {
  try {
    const entries = (storage) => Object.keys(storage).map((key) => [key, storage.getItem(key)]);
    const stored = { local: entries(localStorage), session: entries(sessionStorage), cookies: document.cookie };
    if (real.stringify(stored).length <= MAX_STORAGE) return stored;
  } catch {
    // An error page has no storage.
  }
  noteGap("storage");
  return { local: [], session: [], cookies: "" };
}

const screenNow = () => [innerWidth, innerHeight, devicePixelRatio];

const address = location.pathname + location.search + location.hash;
const start = { address, touch: settings.touch, seed, epoch, tick: firstTick, stored: storedNow() };
const tellStart = () => tell("B", real.stringify({ ...start, screen: screenNow() }));
let wasResized = false;

tell("S", "");
tellStart();
// A zoomed page has its true size only once it has begun, and gets no event for that.
real.listen("readystatechange", () => wasResized || tellStart(), { capture: true, once: true });
real.listen("resize", (event) => {
  if (event.isTrusted) (wasResized = true), beginTaskNow(TASK.size, ...screenNow());
}, true);

Object.defineProperty(window, "__playpenRecorder", {
  value: Object.freeze({
    /** The studio is about to jump to the scene of this name. */
    noteScene(name) {
      beginTaskNow(TASK.scene, String(name));
      send();
    },
    report() {
      beginTaskNow(TASK.end);
      let state = "";
      try {
        state = callGame(readState, []) ?? "";
      } catch {
        // The replay is then judged by its picture.
      }
      send();
      tell("E", state);
    },
  }),
});
