// The line to the tab, and uncaught errors with their place in the game.
// The files of this folder are joined into one function, which is given `settings`.

if (window.name === settings.token) return; // This is the controller's window.
if (location.href === settings.emptyPage) return void open("", settings.token);
if (settings.hosted && window === top) return; // This page only frames the game.
const gameWindow = settings.hosted ? top[0] : top;

const MAX_REPORTS = 500; // Of each kind. A flood beyond it would keep the browser from answering.
const MAX_TEXT = 2000;

// Taken before the game runs, as it may replace any of them.
const real = {
  now: performance.now.bind(performance),
  frame: requestAnimationFrame.bind(window),
  timeout: setTimeout.bind(window),
  interval: setInterval.bind(window),
  clearInterval: clearInterval.bind(window),
  listen: addEventListener.bind(window),
  say: console.info.bind(console),
  stringify: JSON.stringify,
  evaluate: eval,
  dispatch: Function.call.bind(EventTarget.prototype.dispatchEvent),
  Promise,
  Event,
  IntersectionObserver,
};
const nothing = () => {};
const getter = (owner, name, get) => Object.defineProperty(owner, name, { get, configurable: true });
const fix = (owner, name, value) => Object.defineProperty(owner, name, { value, configurable: true });

/** Calls `before(this, given)` ahead of each call of these methods, where the browser has them. */
function beforeCalls(owner, names, before) {
  for (const name of names) {
    const original = owner[name];
    if (!original) continue;
    owner[name] = function (...given) {
      before(this, given);
      return original.apply(this, given);
    };
  }
}

/** Calls `before(this)` ahead of each change to these properties. */
function beforeChanges(owner, names, before) {
  for (const name of names) {
    const { set } = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, {
      set(value) {
        before(this);
        set.call(this, value);
      },
    });
  }
}

const tell = (kind, value = null) => real.say(`${settings.token}:${real.stringify([kind, value])}`);

for (const name of ["log", "info", "debug", "warn", "table", "trace", "dir"]) console[name] = nothing;
{
  // Bound, not wrapped, so the line stays the game's. The prefix tells it from an uncaught error.
  const marked = console.error.bind(console, settings.token);
  let uses = 0;
  Object.defineProperty(console, "error", {
    configurable: true,
    get: () => (uses++ < MAX_REPORTS ? marked : nothing),
    set: (value) => Object.defineProperty(console, "error", { value, writable: true }),
  });
}

function placeOf(error) {
  const found = /^\s+at .*?((?:http|file|webpack[a-z-]*):\/\/\S+):(\d+):\d+\)?$/m.exec(String(error?.stack));
  return found && [found[1], Number(found[2])];
}

let passedOn = 0;

/** Throws on the game's behalf. If that goes uncaught, the browser cannot tell the game's line. */
function rethrow(reason, origin) {
  const place = placeOf(origin);
  if (place && passedOn++ < MAX_REPORTS) tell("origin", [String(reason).toWellFormed(), ...place]);
  throw reason;
}

const reported = new Set();

function report(event, text, place) {
  leader.hasThrown = true;
  if (place || reported.size >= MAX_REPORTS) event.preventDefault();
  const entry = [text.slice(0, MAX_TEXT).toWellFormed(), ...(place ?? [])];
  if (reported.size >= MAX_REPORTS || reported.has(entry.join())) return;
  reported.add(entry.join());
  if (place) tell("error", entry);
}

// What has no place here goes on to the console, where the browser adds what it knows.
real.listen("error", (event) => {
  if (!event.isTrusted || !event.message?.startsWith("Uncaught")) return;
  const own = event.filename.startsWith("http:") && event.lineno;
  report(event, event.message, own ? [event.filename, event.lineno] : placeOf(event.error));
});
real.listen("unhandledrejection", (event) => {
  if (event.reason instanceof DOMException && event.reason.message.match(settings.noise)) return event.preventDefault();
  const place = placeOf(event.reason);
  report(event, place ? `Uncaught (in promise) ${event.reason}` : `${reported.size}`, place);
});
