// Gives the game a recording's events. They are made in the page, as only that can repeat each
// field, and a real move of the mouse takes most of a frame. So what the browser did in answer to
// the real ones, such as typing into a field or scrolling, is in the log too, and is done here.

const RELEASES = { keydown: "keyup", pointerdown: "pointerup", mousedown: "mouseup" };
const NOT_BUBBLING = /^((mouse|pointer)(enter|leave)|focus|blur|gamepad.*)$/;
const NOT_THE_PLAYERS = /^(animation|transition|visibility)/;

function nodeAt([from, ...steps]) {
  if (from === undefined) return window;
  let node = from === 0 ? document : document.getElementById(from);
  for (const step of steps) node = step < 0 ? node?.shadowRoot : node?.children[step];
  return node;
}

function setValue(field, [value, checked]) {
  if (field.isContentEditable) field.textContent = value;
  else if (field.type === "checkbox" || field.type === "radio") field.checked = checked;
  // Not by assignment: frameworks watch that, and would take the change for their own.
  else if (field.type !== "file") Object.getOwnPropertyDescriptor(field.constructor.prototype, "value")?.set.call(field, value);
}

function startReplayedInput(heardTypes, screen) {
  const [fields, heldDown] = [{}, new Map()];
  let [path, dragged, isHidden, echoes, isClicking] = [[], null, false, [], false];
  const isOn = () => probe.replay.isOn;

  // The browser's own would come in real time, or a second time.
  const stop = (event) => isOn() && event.isTrusted && event.stopImmediatePropagation();
  for (const type of ["resize", "scroll", "animationend", "animationiteration", "transitionend"]) {
    if (type === "resize" || heardTypes.has(type)) real.listen(type, stop, true);
  }
  real.listen("focus", (event) => event.target === window && stop(event), true);
  // A click on a label, a box or a form's button makes further events, which the log has as well.
  for (const type of ["click", "input", "change", "submit"]) {
    real.listen(type, (event) => isClicking && echoes.push([type, event.composedPath()[0]]), true);
  }

  getter(Document.prototype, "hidden", () => isOn() && isHidden);
  getter(Document.prototype, "visibilityState", () => (isOn() && isHidden ? "hidden" : "visible"));
  for (const [owner, name] of [
    [Element.prototype, "setPointerCapture"],
    [Element.prototype, "releasePointerCapture"],
    [Element.prototype, "requestPointerLock"],
    [Element.prototype, "requestFullscreen"],
    [Document.prototype, "exitPointerLock"],
  ]) {
    const original = owner[name];
    owner[name] = function (...given) {
      return isOn() ? real.Promise.resolve() : original.apply(this, given);
    };
  }

  function fingersOf(list) {
    return list.map(([identifier, x, y, path]) => {
      const place = { clientX: x, clientY: y, screenX: x, screenY: y, pageX: x + scrollX, pageY: y + scrollY };
      return new Touch({ identifier, target: nodeAt(path) ?? document.documentElement, ...place });
    });
  }

  function make({ name, type, fields: names }, target, details) {
    const kept = Object.fromEntries(names.map((each) => [each, fields[each]]));
    const how = { ...kept, view: window, composed: true, cancelable: true, bubbles: !NOT_BUBBLING.test(type) };
    if (type === "scroll") how.bubbles = target === document;
    if ("clientX" in kept) {
      Object.assign(how, { screenX: kept.clientX, screenY: kept.clientY, relatedTarget: details.length ? nodeAt(details) : null });
    }
    if (name === "DragEvent") how.dataTransfer = dragged = type === "dragstart" || !dragged ? new DataTransfer() : dragged;
    if (name === "TouchEvent") {
      [how.touches, how.changedTouches] = details.map(fingersOf);
      how.targetTouches = how.touches.filter((finger) => finger.target === target);
    }
    const event = new window[name](type, how);
    for (const each of names) if (event[each] !== kept[each]) fix(event, each, kept[each]);
    if (name === "PointerEvent") fix(event, "getCoalescedEvents", () => [event]);
    if (type.startsWith("gamepad")) fix(event, "gamepad", screen.gamepads?.[details[0]] ?? { index: details[0] });
    return event;
  }

  function dispatch(stamp, number, changed, newPath, details = []) {
    const kind = EVENT_TYPES[number];
    const { type } = kind;
    for (let at = 0; at < changed.length; at += 2) fields[kind.fields[changed[at]]] = changed[at + 1];
    path = newPath || path;
    if (settings.replaysNoInput && !NOT_THE_PLAYERS.test(type)) return;
    const isPointed = kind.fields.includes("clientX");
    const target = nodeAt(path) ?? (isPointed && document.elementFromPoint(fields.clientX, fields.clientY));
    if (!target && kind.name !== "KeyboardEvent") return;
    if (type === "focusin") return target.focus?.({ preventScroll: true });
    if (type === "focusout") return details.length || target.blur?.();
    const echo = echoes.findIndex((each) => each[0] === type && each[1] === target);
    if (echo >= 0) return echoes.splice(0, echo + 1);
    if (type === "submit") return target.requestSubmit?.();
    if (type === "input" || type === "change") setValue(target, details);
    if (type === "scroll") (target === document ? window : target).scrollTo({ left: details[0], top: details[1], behavior: "instant" });
    if (type === "pointerlockchange") pointer.lockedTo = details.length ? (nodeAt(details) ?? null) : null;
    if (type === "visibilitychange") [isHidden] = details;

    const [event, to] = [fix(make(kind, target, details), "timeStamp", stamp), target || document.body];
    const id = kind.name + (event.code ?? event.button);
    if (RELEASES[type]) heldDown.set(id, [to, make({ ...kind, type: RELEASES[type] }, to, [])]);
    else if (Object.values(RELEASES).includes(type)) heldDown.delete(id);
    [echoes, isClicking] = [[], type === "click"];
    real.dispatch(to, event);
    [echoes, isClicking] = [echoes.slice(1), false];
  }

  function letGo() {
    for (const [target, release] of heldDown.values()) real.dispatch(target, release);
    heldDown.clear();
  }

  return { dispatch, letGo };
}
