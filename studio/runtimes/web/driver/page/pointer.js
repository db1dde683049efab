// Stands in for what the browser does with a pointer in real time, or with the desktop's help:
// pointer lock, HTML drag and drop, and the gestures of a finger.

const pointer = { lockedTo: null, carried: null, isTap: false };

function lockPointer(element) {
  if (pointer.lockedTo === element) return;
  pointer.lockedTo = element;
  addTimer(() => real.dispatch(document, new real.Event("pointerlockchange", { bubbles: true })), 0, [], false);
}

Element.prototype.requestPointerLock = async function () {
  lockPointer(this);
};
Document.prototype.exitPointerLock = () => lockPointer(null);
getter(Document.prototype, "pointerLockElement", () => pointer.lockedTo);

function dragEvent(type, target, from) {
  const { clientX, clientY, screenX, screenY } = from;
  const how = { bubbles: true, cancelable: true, composed: true, clientX, clientY, screenX, screenY };
  return real.dispatch(target, new DragEvent(type, { ...how, dataTransfer: pointer.carried.data }));
}

function carry(event) {
  const { carried } = pointer;
  const over = document.elementFromPoint(event.clientX, event.clientY) ?? document.documentElement;
  if (over !== carried.over) {
    dragEvent("dragenter", over, event);
    if (carried.over) dragEvent("dragleave", carried.over, event);
    carried.over = over;
  }
  dragEvent("drag", carried.source, event);
  const isAccepted = !dragEvent("dragover", over, event);
  if (event.type !== "mouseup") return;
  dragEvent(isAccepted ? "drop" : "dragleave", over, event);
  dragEvent("dragend", carried.source, event);
}

/** The browser's gestures follow real time, so each touch is canceled without the game knowing. */
function cancelUnseen(event) {
  let isCanceled = false;
  cancel(event);
  fix(event, "preventDefault", () => (isCanceled = true));
  getter(event, "defaultPrevented", () => isCanceled);
}

/** Deals with a real event. True if the game must not get it as it is. */
function takeOverPointer(event) {
  const { type } = event;
  if (type.startsWith("touch")) cancelUnseen(event);
  if (type === "keydown" && event.code === "Escape" && pointer.lockedTo) return lockPointer(null), true;
  if (!(event instanceof MouseEvent)) return false;
  if (leader.arriving.corrections.isTap && type.startsWith("pointer")) return true;
  if (type === "dragstart") {
    cancel(event);
    pointer.carried = { source: event.target, over: null, data: new DataTransfer() };
    if (leader.settings.deaf || !dragEvent("dragstart", event.target, event)) pointer.carried = null;
    return true;
  }
  if (pointer.carried) {
    if (type === "mousemove" || type === "mouseup") carry(event);
    if (type === "mouseup") addTimer(() => (pointer.carried = null), 0, [], false);
    return true;
  }
  if (!pointer.lockedTo || event.target === pointer.lockedTo || leader.settings.deaf) return false;
  real.dispatch(pointer.lockedTo, new event.constructor(type, event));
  return true;
}
