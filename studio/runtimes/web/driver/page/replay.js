// Plays a recording: the game is called at the same times, in the same order and with the same
// luck as when the creator played. `recorded.js` describes the log.
//
// The game may have been changed since. So a timer is found by its delay, and each task sets the
// seed anew; what the log has no place for, such as a timer of a new delay, runs by the clock.

const SPINNING_READINGS = 100000; // So far past the log's last reading, the clock moves by itself.
const OVERDUE_MS = 1000;
const OVERDUE_FRAMES = 120;

function startReplay(text) {
  const [start, entries] = text.split("\n").map((line) => JSON.parse(line));
  const [tasks, lastOfDelay, awaited, tweaksBefore, heardTypes] = [[], new Map(), new Set(), {}, new Set()];
  let task = { tick: start.tick, seed: start.seed, notes: [] };
  const first = task;
  let [lastFrame, lastTick] = [-1, start.tick];

  for (const entry of entries) {
    const [kind, a, b] = entry;
    if (kind === NOTE.delay) lastOfDelay.set(a, -1);
    else if (kind === NOTE.tweaksBefore) tweaksBefore[a] = b;
    else if (kind >= NOTE.reading) task.notes.push(entry);
    else {
      task = { kind, tick: task.tick + a, seed: (task.seed + Math.imul(b, 0x9e3779b9)) | 0, given: entry.slice(3), notes: [] };
      lastTick = Math.max(lastTick, task.tick);
      if (kind === TASK.frame) lastFrame = tasks.length;
      if (kind === TASK.timer) lastOfDelay.set(entry[3], tasks.length);
      if (kind === TASK.arrival) awaited.add(entry[3]);
      if (kind === TASK.event) heardTypes.add(EVENT_TYPES[entry[3]]?.type);
      tasks.push(task);
    }
  }

  const held = new Map();
  const screen = { ratio: start.screen[2], gamepads: null, audioTime: 0 };
  let [next, shown, readings, readingNotes, spun, framedAt] = [0, start.tick, 0, [], 0, 0];
  let [horizon, stopAt] = [start.tick, -Infinity];

  function begin(task) {
    seed = task.seed;
    shown = Math.max(shown, ...readingNotes.map(([, tick]) => tick), task.tick);
    [readings, spun, readingNotes] = [0, 0, []];
    clock.now = shown / TICKS_A_MS;
    for (const [kind, a, b] of task.notes) {
      if (kind === NOTE.reading) readingNotes.push([a, task.tick + b]);
      if (kind === NOTE.epoch) settings.epoch = a;
      if (kind === NOTE.gamepads) screen.gamepads = a.map(gamepadOf);
      if (kind === NOTE.audioTime) screen.audioTime = a;
    }
  }

  function readRecordedClock() {
    if (readingNotes[0]?.[0] <= readings++) [shown, spun] = [Math.max(shown, readingNotes.shift()[1]), 0];
    else if (++spun > SPINNING_READINGS && spun % 200 === 0) shown++;
    return (clock.now = shown / TICKS_A_MS);
  }

  // Timers, frames and loads.

  const timersMade = new Map();
  for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
    const add = window[name];
    window[name] = (callback, delay, ...given) => {
      const [id, key] = [add(callback, delay, ...given), delayKey(delay, repeats)];
      timers.get(id).isGames = true;
      if (!lastOfDelay.has(key)) return id;
      Object.assign(timers.get(id), { key, number: timersMade.get(key) ?? 0, passedOver: 0 });
      timersMade.set(key, timers.get(id).number + 1);
      return id;
    };
  }

  function fire(id, timer) {
    if (timer.repeats) Object.assign(timer, { due: clock.now + timer.wait, passedOver: 0 });
    else timers.delete(id);
    return inTask(() => timer.run.apply(window, timer.given));
  }

  async function runRecordedTimer(key, number) {
    // An interval that fired late is next due sooner than its delay.
    const ofDelay = timersDue(clock.now + 20 + (key < 0 ? -key : 0)).filter(([, timer]) => timer.key === key);
    const found = ofDelay.find(([, timer]) => timer.number === number) ?? ofDelay[0];
    if (found) await fire(...found);
  }

  async function runFrameCallbacks(stamp) {
    clock.frame++;
    clock.frameTime = framedAt = stamp;
    for (const [id, callback] of [...frameCallbacks]) {
      if (frameCallbacks.delete(id)) await inTask(() => callback.call(window, stamp));
    }
  }

  async function runWhatTheLogLacks(wasBusy) {
    const now = horizon / TICKS_A_MS;
    const catchUp = () => (clock.now = (shown = Math.max(shown, horizon)) / TICKS_A_MS);
    for (const [id, timer] of timersDue(now)) {
      const isForgotten = () =>
        (timer.passedOver += wasBusy) > OVERDUE_FRAMES || (lastOfDelay.get(timer.key) < next && now - timer.due > OVERDUE_MS);
      if (!timers.has(id) || (timer.key !== undefined && !isForgotten())) continue;
      const due = Math.max(timer.due + timer.wait, now - OVERDUE_MS);
      // The driver's own timers, as for a sound's end, must not move the game's clock.
      if (!timer.isGames) await fire(id, timer);
      else catchUp(), await fire(id, timer), (timer.due = due);
    }
    if (!frameCallbacks.size) framedAt = now;
    else if (lastFrame < next && (lastFrame === -Infinity || now - framedAt > OVERDUE_MS)) {
      lastFrame = -Infinity;
      await runFrameCallbacks(catchUp());
    }
  }

  const patchTweaks = async (answer) => {
    const file = await readJson(answer.clone()).catch(() => null);
    for (const [name, value] of Object.entries(tweaksBefore)) if (file?.tweaks?.[name]) file.tweaks[name].value = value;
    return file ? new Response(real.stringify(file), answer) : answer;
  };
  const [fetchFile, readJson] = [window.fetch, Function.call.bind(Response.prototype.json)];
  if (Object.keys(tweaksBefore).length) {
    window.fetch = (...given) => {
      if (!TWEAKS_FILE.test(given[0]?.url ?? given[0])) return fetchFile(...given);
      const end = beginLoad();
      return fetchFile(...given).then(patchTweaks).finally(end);
    };
  }
  watchArrivals((id, deliver) => awaited.has(id) && Boolean(held.set(id, deliver)), nothing);

  async function deliver(id) {
    if (!held.has(id)) await loadsEnded(), await nextTask();
    if (!held.has(id)) await replay.waitForCode(), await loadsEnded(), await nextTask();
    awaited.delete(id);
    return held.get(id) ?? nothing;
  }

  // The rest of the page.

  for (const [storage, stored] of [[localStorage, start.stored.local], [sessionStorage, start.stored.session]]) {
    storage.clear();
    for (const [key, value] of stored) storage.setItem(key, value);
  }
  for (const cookie of document.cookie.split("; ")) document.cookie = `${cookie}; path=/; max-age=0`;
  for (const cookie of start.stored.cookies.split("; ").filter(Boolean)) document.cookie = `${cookie}; path=/`;
  if (start.touch) getter(Navigator.prototype, "maxTouchPoints", () => 1);
  getter(window, "devicePixelRatio", () => screen.ratio);
  const { getGamepads } = Navigator.prototype;
  Navigator.prototype.getGamepads = () => (replay.isOn && screen.gamepads) || getGamepads();
  const audioTime = Object.getOwnPropertyDescriptor(AudioContext.prototype, "currentTime").get;
  getter(AudioContext.prototype, "currentTime", function () {
    if (!replay.isOn) return audioTime.call(this);
    audioStarts.set(this, clock.frameTime - screen.audioTime * 1000);
    return screen.audioTime;
  });
  const input = startReplayedInput(heardTypes, screen);

  async function runTask(task) {
    const { kind, given } = task;
    const arrived = kind === TASK.arrival && (await deliver(given[0]));
    if (kind === TASK.size) await replay.resize(given[0], given[1]);
    const isEarly = kind === TASK.frame ? !frameCallbacks.size : kind === TASK.timer && !timers.size;
    if (isEarly) await replay.waitForCode(), await loadsEnded();
    begin(task);
    if (kind === TASK.frame) await runFrameCallbacks(task.tick / TICKS_A_MS);
    else if (kind === TASK.timer) await runRecordedTimer(...given);
    else if (kind === TASK.arrival) held.delete(given[0]), await inTask(arrived);
    else if (kind === TASK.event) await inTask(() => input.dispatch(task.tick / TICKS_A_MS, ...given));
    else if (kind === TASK.scene) await inTask(() => window.playpen?.scenes?.[given[0]]?.());
    else if (kind === TASK.end) replay.endState = stateOrNothing();
    else if (kind === TASK.size) {
      screen.ratio = given[2];
      await inTask(() => real.dispatch(window, new real.Event("resize")));
    } else if (kind === TASK.tweaks) {
      const event = new CustomEvent("tweaks", { detail: JSON.parse(given[0]), cancelable: true });
      await inTask(() => real.dispatch(window, event));
    }
  }

  function stateOrNothing() {
    try {
      return readState();
    } catch {
      return undefined;
    }
  }

  const replay = {
    isOn: true,
    endState: undefined,
    // The controller sets these two.
    waitForCode: nothing,
    resize: nothing,

    /** Sets where to stop. False if that moment has passed. */
    aim(secondsBeforeEnd) {
      stopAt = Math.max(lastTick - secondsBeforeEnd * 1000 * TICKS_A_MS, start.tick);
      return replay.isOn && stopAt >= horizon;
    },
    hasArrived: () => horizon >= stopAt && !(tasks[next]?.tick <= stopAt),
    hasEnded: () => next === tasks.length,

    async runFrame(ms) {
      if (stopAt < start.tick) return; // The driver runs a first frame after each load.
      const before = next;
      horizon = Math.max(horizon, Math.min(horizon + Math.round(ms * TICKS_A_MS), stopAt));
      while (tasks[next]?.tick <= horizon) await runTask(tasks[next++]);
      if (!replay.hasEnded()) await runWhatTheLogLacks(next > before);
      clock.frameTime = horizon / TICKS_A_MS;
      if (next === before) await nextTask();
    },

    /** Hands the game to the ordinary clock. With `letGo`, what the creator held is released. */
    async leave(letGo) {
      if (replay.isOn) {
        replay.isOn = false;
        clock.read = null;
        clock.frameTime = clock.now = Math.max(clock.now, clock.frameTime);
        awaited.clear();
        for (const deliver of held.values()) await inTask(deliver);
      }
      if (letGo) await inTask(input.letGo);
    },
  };

  settings.epoch = start.epoch;
  clock.read = readRecordedClock;
  clock.frameTime = framedAt = start.tick / TICKS_A_MS;
  begin(first);
  return replay;
}

function gamepadOf(pad, index) {
  if (!pad) return null;
  const [id, mapping, values, axes] = pad;
  const buttons = values.map((value) => ({ pressed: value > 0, touched: value !== 0, value: Math.abs(value) }));
  return { id, mapping, index, axes, buttons, connected: true, timestamp: clock.now };
}

if (settings.replay && window === gameWindow) probe.replay = startReplay(settings.replay);
