// What the controller may ask of this page. The game's page leads, and moves the clocks of its
// frames with its own.

const FRAME_MS = 1000 / 60;
const HEARTBEAT_MS = 200;
const LOAD_MS = 15000; // After this a page is played even if it has not finished loading.

const realFrame = () => new real.Promise((resolve) => real.frame(resolve));

async function advance(ms, hurried) {
  if (clock.hurried && !hurried) paintAll();
  clock.hurried = hurried;
  if (loads.size) await loadsEnded();
  adaptStyleSheets();
  holdAnimations();
  if (hurried && hasObservedChange()) await tellObservers();
  await (probe.replay?.isOn ? probe.replay.runFrame(ms) : runFrame(ms));
  if (moveAnimations(ms)) await realFrame();
  if (hurried && hasObservedChange()) await tellObservers();
}

const probe = {
  ...{ settings, arriving, sendInput, setGamepad, readState, sceneNames, asJson, placeOf },
  ...{ placeOfText, visibleText, realFrame, pause, loadsEnded },
  ...{ readScreen, findControls, revealControl, revealCanvas, restPage, measureLayout },
  followers: new Set(),
  hasThrown: false,
  onGone: nothing,
  stay: () => stay(),
  evaluate: (source) => (0, real.evaluate)(source),
  startScene: (name) => window.playpen.scenes[name](),
  isPointerLocked: () => pointer.lockedTo !== null,

  loaded: new real.Promise((resolve) => {
    real.listen("load", (event) => event.target === document && real.timeout(resolve), true);
    real.timeout(resolve, LOAD_MS);
  }),

  async frame(ms, hurried) {
    await advance(ms, hurried);
    for (const follower of probe.followers) await follower.advance(ms, hurried);
    if (loads.size) await loadsEnded();
  },

  async pose(mark) {
    await loadsEnded();
    holdAnimations();
    adaptStyleSheets();
    for (const each of [{ paintAll }, ...probe.followers]) each.paintAll();
    const canvas = pose(mark);
    await realFrame();
    return canvas;
  },
};
const leader = findLeader();

function findLeader() {
  try {
    return gameWindow[settings.token] ?? probe;
  } catch {
    return probe; // A frame of another origin.
  }
}

if (window === gameWindow) {
  if (location.href === "about:blank") return; // A frame holds this until its page arrives.
  Object.defineProperty(window, settings.token, { value: probe });
  real.interval(() => tell("alive"), HEARTBEAT_MS);
  real.listen("pagehide", () => probe.onGone());
  holdAnimations();
  tell("opened");
} else if (leader !== probe) {
  let endFrame = nothing;
  const follower = {
    paintAll,
    advance: (...given) => new real.Promise((resolve) => advance(...given).then((endFrame = resolve))),
  };
  leader.followers.add(follower);
  real.listen("pagehide", () => (leader.followers.delete(follower), endFrame()));
} else {
  clock.hurried = false;
  real.interval(() => runFrame(FRAME_MS), FRAME_MS); // Out of the leader's reach.
}
