// Sees each input event before the game does.
//
// A deaf run gets the same keys and clicks as the recorded one, but the game's listeners do not.
// So hover, focus, selection and scrolling look the same in both, and only the game's own answer
// can differ. Events that merely follow the pointer or the focus, such as mouseenter, get through.

const COUNTED = ["keydown", "keyup", "pointerdown", "pointerup"];
const WITHHELD = [
  ...COUNTED,
  ...["keypress", "beforeinput", "input", "change", "mousedown", "mouseup", "click", "dblclick"],
  ...["mousemove", "pointermove", "pointerrawupdate", "selectstart", "dragstart"],
];

const arrived = { count: 0, byType: {}, unchecked: [] };
const canceledBefore = new Set(settings.canceled);

function hearInput(event) {
  if (!event.isTrusted) return;
  const { type } = event;
  if (COUNTED.includes(type)) leader.arrived.count++;
  const name = `${type} ${(leader.arrived.byType[type] = (leader.arrived.byType[type] ?? 0) + 1)}`;
  if (leader.settings.deaf) {
    event.stopImmediatePropagation();
    // A click's default, such as following a link or ticking a box, is part of the game.
    if (type === "click" || canceledBefore.has(name)) event.preventDefault();
  } else {
    leader.arrived.unchecked.push([name, event]);
  }
}

function listenToInput() {
  for (const type of WITHHELD) real.listen(type, hearInput, { capture: true, passive: false });
}

listenToInput();

real.listen(
  "click",
  (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
    if (link) tell("link", String(link.href));
  },
  true,
);

/** Input travels apart from our orders, and may come later. */
async function inputArrived(count) {
  for (let tries = 0; arrived.count < count && tries < 150; tries++) await pause(2);
  arrived.count = 0;
  for (const [name, event] of arrived.unchecked.splice(0)) {
    if (event.defaultPrevented) tell("canceled", name);
  }
}
