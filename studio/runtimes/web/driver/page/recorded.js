// What the recorder in the creator's view and the replay both know: the entries of a log, and
// which loads count. Recordings are stored, so a list or a number here may only be added to.
//
// A task is a moment at which the game is called: [kind, ticks since the task before, random
// words drawn since then, ...the rest]. A note belongs to the task before it: [kind, ...the rest].

const TASK = { frame: 0, timer: 1, event: 2, arrival: 3, size: 4, tweaks: 5, scene: 6, end: 7 };
const NOTE = { reading: 20, delay: 21, gamepads: 22, epoch: 23, audioTime: 24, tweaksBefore: 25 };
const TICKS_A_MS = 10;
const TWEAKS_FILE = /(^|\/)tweaks\.json($|[?#])/;

const MODIFIERS = "shiftKey ctrlKey altKey metaKey";
const MOUSE_FIELDS = `${MODIFIERS} clientX clientY movementX movementY button buttons detail`;
// Each kind of event: its class, its types, and its fields that are kept.
const EVENT_KINDS = [
  ["KeyboardEvent", "keydown keyup keypress", `${MODIFIERS} key code keyCode which charCode location repeat`],
  ["MouseEvent", "mousedown mouseup mousemove mouseover mouseout mouseenter mouseleave dblclick", MOUSE_FIELDS],
  [
    "PointerEvent",
    "pointerdown pointerup pointermove pointerover pointerout pointerenter pointerleave pointercancel " +
      "gotpointercapture lostpointercapture click auxclick contextmenu",
    `${MOUSE_FIELDS} pointerId pointerType isPrimary pressure`,
  ],
  ["WheelEvent", "wheel", `${MOUSE_FIELDS} deltaX deltaY deltaMode wheelDelta`],
  ["DragEvent", "dragstart drag dragenter dragover dragleave drop dragend", MOUSE_FIELDS],
  ["TouchEvent", "touchstart touchmove touchend touchcancel", MODIFIERS],
  ["InputEvent", "beforeinput input", "data inputType"],
  ["AnimationEvent", "animationend animationiteration", "animationName elapsedTime"],
  ["TransitionEvent", "transitionend", "propertyName elapsedTime"],
  ["Event", "change submit scroll focusin focusout focus blur visibilitychange pointerlockchange", ""],
  ["Event", "gamepadconnected gamepaddisconnected", ""],
].map(([name, ...lists]) => [name, ...lists.map((list) => list.split(" ").filter(Boolean))]);
const EVENT_TYPES = EVENT_KINDS.flatMap(([name, types, fields]) => types.map((type) => ({ name, type, fields })));

/** Names the timers of one delay. Within it, each is known by how many were made before it. */
const delayKey = (delay, repeats) => (repeats ? -Math.max(delay | 0, 4) : Math.max(delay | 0, 0));

/**
 * Calls `arrive(id, deliver)` as each load ends, before the game hears of it. If that gives true,
 * the game does not hear until `deliver` is called. `onFailure(reason, origin)` gets each rejection.
 */
function watchArrivals(arrive, onFailure) {
  const counts = {};
  const nextId = (name) => `${name} ${(counts[name] = (counts[name] ?? 0) + 1)}`;
  const ignore = () => {};

  for (const [owner, ...names] of [
    [window, "fetch", "createImageBitmap"],
    [Response.prototype, "json", "text", "blob", "arrayBuffer"],
    [HTMLImageElement.prototype, "decode"],
    [BaseAudioContext.prototype, "decodeAudioData"],
    [FontFace.prototype, "load"],
    [WebAssembly, "compile", "instantiate", "compileStreaming", "instantiateStreaming"],
  ]) {
    for (const name of names) {
      const original = owner[name];
      owner[name] = function (...given) {
        const [onDone, onError] = name === "decodeAudioData" ? given.splice(1) : [];
        const [id, origin] = [nextId(name), new Error()];
        const promise = new real.Promise((resolve, reject) => {
          const end = (settle, callback) => (value) => {
            const deliver = () => (settle(value), callback?.(value));
            if (!arrive(id, deliver)) deliver();
          };
          const fail = (reason) => (onFailure(reason, origin), reject(reason));
          original.apply(this, given).then(end(resolve, onDone), end(fail, onError));
        });
        if (onError) promise.catch(ignore);
        return promise;
      };
    }
  }

  const ids = new WeakMap();

  function hear(event) {
    const [target, { type }] = [event.currentTarget, event];
    if (!event.isTrusted || (type === "readystatechange" && target.readyState !== 4)) return;
    if (target === window && event.target !== document) return;
    const deliver = () => real.dispatch(target, new event.constructor(type, event));
    if (arrive(`${ids.get(target)} ${type}`, deliver)) event.stopImmediatePropagation();
  }

  /** Listens ahead of the game, and behind the driver, which must hear of a load at once. */
  function watch(target, name, types) {
    ids.set(target, nextId(name));
    for (const type of types) {
      target.removeEventListener(type, hear, true);
      target.addEventListener(type, hear, true);
    }
  }

  const { send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.send = function (...given) {
    send.apply(this, given);
    if (this.readyState !== 4) watch(this, "request", ["readystatechange", "load", "error", "loadend"]);
  };
  const { set } = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    set(address) {
      set.call(this, address);
      watch(this, "image", ["load", "error"]);
    },
  });
  watch(window, "page", ["load"]);
}
