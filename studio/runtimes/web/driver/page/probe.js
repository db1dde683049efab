// Obeys the play-test process. The game's page leads, and moves the clocks of its frames with its own.

const FRAME_MS = 1000 / 60;
const HEARTBEAT_MS = 200;
const LOAD_MS = 15000; // After this a page is played even if it has not finished loading.

const realFrame = () => new real.Promise((resolve) => real.frame(resolve));
const loaded = new real.Promise((resolve) => {
  real.listen("load", () => real.timeout(resolve));
  real.timeout(resolve, LOAD_MS);
});

async function advance(ms, hurried) {
  clock.hurried = hurried;
  await loadsEnded();
  holdAnimations();
  await runFrame(ms);
  if (moveAnimations(ms)) await realFrame();
}

const probe = { settings, arrived, followers: new Set(), obey, stay };
const leader = findLeader();

function findLeader() {
  try {
    return gameWindow[settings.token] ?? probe;
  } catch {
    return probe; // A frame of another origin.
  }
}

async function advanceAll(ms, hurried) {
  await loadsEnded();
  tell("frame", ms);
  await advance(ms, hurried);
  for (const { step, gone } of [...probe.followers]) await real.Promise.race([step(ms, hurried), gone]);
}

const orders = {
  async play({ events, ms }) {
    await inputArrived(events);
    await loadsEnded();
    await realFrame();
    let [left, length, frames] = [ms, FRAME_MS, 0];
    const began = real.now();
    do {
      const before = real.now();
      await advanceAll(length, false);
      frames++;
      left -= length;
      if (left > 1 || ms > FRAME_MS) await realFrame();
      length = Math.max(1, Math.min(real.now() - before, Math.max(left, FRAME_MS)));
    } while (left > 1);
    if (ms > FRAME_MS) tell("pace", [frames, real.now() - began]);
  },

  async replay({ events, frames, paced }) {
    await inputArrived(events);
    await realFrame();
    let due = real.now();
    for (const ms of frames) {
      await advanceAll(ms, !paced);
      due += ms;
      if (paced && due > real.now()) await pause(due - real.now());
    }
  },

  controls: findControls,

  deafen() {
    settings.deaf = true;
  },

  async pose({ mark }) {
    await loadsEnded();
    holdAnimations();
    const canvas = pose(mark);
    await realFrame();
    return canvas;
  },
};

let lastSerial = 0;

async function obey(order) {
  if (order.serial === lastSerial) return;
  lastSerial = order.serial;
  await loaded;
  try {
    const answer = await orders[order.do](order);
    await loadsEnded();
    listenToInput(); // `document.write` may have removed every listener.
    tell("done", [order.serial, answer ?? null]);
  } catch (error) {
    tell("failed", String(error));
  }
}

if (window === gameWindow) {
  if (location.href === "about:blank") return; // A frame holds this until its page arrives.
  Object.defineProperty(window, settings.token, { value: probe });
  real.interval(() => tell("alive"), HEARTBEAT_MS);
  holdAnimations();
  tell("opened");
} else if (leader !== probe) {
  const gone = new real.Promise((resolve) => real.listen("pagehide", resolve));
  const follower = { step: advance, gone };
  leader.followers.add(follower);
  real.listen("pagehide", () => leader.followers.delete(follower));
} else {
  real.interval(() => runFrame(FRAME_MS), FRAME_MS); // Out of the leader's reach.
}
