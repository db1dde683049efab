// Runs in each frame before the game's own scripts. The game's clock stands still during a pause,
// so that it goes on as if no time had passed. A courtesy, not a fence: a game could undo it.

(() => {
  const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, cancelAnimationFrame } = window;
  const realNow = performance.now.bind(performance);
  const RealDate = Date;
  const realDate = Date.now;

  let pausedAt = null;
  let lost = 0;
  const afterwards = [];
  const lostSoFar = () => lost + (pausedAt === null ? 0 : realNow() - pausedAt);
  const gameTime = (real) => (pausedAt === null ? real : Math.min(real, pausedAt)) - lost;
  const now = () => gameTime(realNow());

  function mapGetter(owner, name, change) {
    const { get } = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, { get() { return change(get.call(this)); } });
  }

  Performance.prototype.now = now;
  mapGetter(Event.prototype, "timeStamp", gameTime);
  mapGetter(AnimationTimeline.prototype, "currentTime", (time) => (typeof time === "number" ? gameTime(time) : time));
  const date = (Date.now = () => realDate() - Math.round(lostSoFar()));
  window.Date = Date.prototype.constructor = new Proxy(RealDate, {
    construct: (_, given, kind) => Reflect.construct(RealDate, given.length ? given : [date()], kind),
    apply: () => new RealDate(date()).toString(),
  });

  // Timers and frames. Each keeps the id of its first real one.

  const timers = new Map();
  const frames = new Map();

  function startTimer(timer, wait) {
    const isSteady = timer.repeats && wait === timer.wait;
    timer.real = (isSteady ? setInterval : setTimeout)(() => {
      if (pausedAt !== null) return;
      timer.due = now() + timer.wait;
      if (!timer.repeats) timers.delete(timer.id);
      else if (!isSteady) startTimer(timer, timer.wait);
      timer.run.apply(window, timer.given);
    }, wait);
    return timer.real;
  }

  const addTimer = (repeats) => (callback, delay, ...given) => {
    const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
    const wait = Math.max(delay | 0, 0);
    const timer = { run, given, wait, repeats, due: now() + wait };
    timers.set((timer.id = startTimer(timer, wait)), timer);
    return timer.id;
  };

  window.setTimeout = addTimer(false);
  window.setInterval = addTimer(true);
  window.clearTimeout = window.clearInterval = (id) => {
    clearTimeout(timers.get(Number(id))?.real);
    timers.delete(Number(id));
  };

  let framesDrawn = 0;
  let lastFrame = { real: 0, game: 0 };

  function startFrame(frame) {
    return (frame.real = requestAnimationFrame((real) => {
      if (pausedAt !== null) return;
      if (real !== lastFrame.real) {
        framesDrawn++;
        // A frame may have begun just before the pause ended. Time never runs backwards.
        lastFrame = { real, game: Math.max(gameTime(real), lastFrame.game + 0.1) };
      }
      frames.delete(frame.id);
      frame.run.call(window, lastFrame.game);
    }));
  }

  window.requestAnimationFrame = window.webkitRequestAnimationFrame = (run) => {
    if (typeof run !== "function") return requestAnimationFrame(run);
    const frame = { run };
    frames.set((frame.id = startFrame(frame)), frame);
    return frame.id;
  };
  window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) => {
    cancelAnimationFrame(frames.get(Number(id))?.real ?? 0);
    frames.delete(Number(id));
  };

  // Sound and video, which need not be in the document.

  const sounds = new Set();
  const known = new WeakSet();
  const { suspend, resume } = AudioContext.prototype;
  const { play, pause } = HTMLMediaElement.prototype;
  const ignore = () => {};

  function remember(sound) {
    if (!known.has(sound)) sounds.add(new WeakRef(sound));
    known.add(sound);
    return sound;
  }

  function hush(sound) {
    if (sound instanceof HTMLMediaElement) {
      if (sound.paused) return;
      pause.call(sound);
      afterwards.push(() => play.call(sound).catch(ignore));
    } else if (sound.state === "running") {
      suspend.call(sound).catch(ignore);
      afterwards.push(() => resume.call(sound).catch(ignore));
    }
  }

  /** What a game asks of its sound during a pause, as when it is hidden, is done after it. */
  function putOff(owner, name) {
    const real = owner[name];
    owner[name] = function () {
      remember(this);
      if (pausedAt === null) return real.call(this);
      return new Promise((done) => afterwards.push(() => done(real.call(this))));
    };
  }

  putOff(AudioContext.prototype, "resume");
  putOff(AudioContext.prototype, "suspend");
  putOff(HTMLMediaElement.prototype, "play");
  putOff(HTMLMediaElement.prototype, "pause");
  window.AudioContext = new Proxy(AudioContext, {
    construct(Real, given, kind) {
      const sound = remember(Reflect.construct(Real, given, kind));
      // It may still have been starting as the pause began.
      sound.addEventListener("statechange", () => pausedAt === null || hush(sound));
      return sound;
    },
  });

  function stop() {
    pausedAt = realNow();
    document.exitPointerLock();
    for (const timer of timers.values()) clearTimeout(timer.real);
    document.querySelectorAll("audio, video").forEach(remember);
    for (const held of sounds) held.deref() ? hush(held.deref()) : sounds.delete(held);
    for (const animation of document.getAnimations()) {
      // Its own pause() would stop a CSS animation from ever obeying the style sheet again.
      const rate = animation.playbackRate;
      animation.playbackRate = 0;
      afterwards.push(() => (animation.playbackRate ||= rate));
    }
    for (const drawing of document.querySelectorAll("svg")) {
      if (drawing.animationsPaused()) continue;
      drawing.pauseAnimations();
      afterwards.push(() => drawing.unpauseAnimations());
    }
  }

  function goOn() {
    lost = lostSoFar();
    pausedAt = null;
    for (const timer of timers.values()) {
      clearTimeout(timer.real);
      startTimer(timer, Math.max(timer.due - now(), 0));
    }
    for (const frame of frames.values()) {
      cancelAnimationFrame(frame.real);
      startFrame(frame);
    }
    for (const step of afterwards.splice(0)) step();
  }

  let counted = { frames: 0, at: now() };

  Object.defineProperty(window, "__playpenLive", {
    value: Object.freeze({
      pause(wanted) {
        if (wanted !== (pausedAt !== null)) (wanted ? stop : goOn)();
      },
      /** Frames a second since the last call. */
      rate() {
        const before = counted;
        counted = { frames: framesDrawn, at: now() };
        return (1000 * (counted.frames - before.frames)) / Math.max(counted.at - before.at, 1);
      },
    }),
  });
})();
