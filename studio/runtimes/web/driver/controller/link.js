// The controller is an empty window beside the game's, of the same origin and in the same process.
// So it calls the game's probe directly, frame by frame, and lives on when the game's page reloads.
// The files of this folder are joined into one function, which is given `settings`.

const FRAME_MS = 1000 / 60;
const FRAMES_A_SECOND = 60;
const SETTLE_FRAMES = 120; // How often the tab is asked whether a script is still on its way.
const TOLD_FRAMES = 20; // How often a tab that is watched hears the game's time.
const MAX_SHORT_PAGES = 20; // In a row. More means that the game reloads itself without end.

const say = console.info.bind(console);
const stringify = JSON.stringify;
const tell = (kind, value = null) => say(`${settings.token}:${stringify([kind, value])}`);
for (const name in console) console[name] = () => {};

/** A step could not be done. The message is for the agent or the creator. */
class StepError extends Error {}

const run = { frames: 0, paced: settings.paced, speed: 1, stopsAtErrors: false, due: 0 };
const tabAnswers = [];
let [page, pageFrames, shortPages, onOpened] = [null, 0, 0, () => {}];

/** Asks the tab for something, and waits until it calls `answer`. */
function askTab(kind, value) {
  tell(kind, value);
  return new Promise((resolve) => tabAnswers.push(resolve));
}

function gameWindow() {
  return settings.hosted ? opener[0] : opener;
}

function findProbe() {
  try {
    const found = gameWindow()?.[settings.token];
    return found?.isGone ? null : found;
  } catch {
    return null; // The frame has no page of the game yet.
  }
}

/** Waits for the page's work. If the page goes first, so does the wait. */
function onPage(work) {
  return new Promise((resolve, reject) => {
    page.interrupt = resolve;
    work.then(resolve, reject);
  });
}

/** Waits until the game has a page that has loaded, and has run its first frame. */
async function pageReady() {
  while (!page) {
    const probe = findProbe();
    if (!probe) {
      await new Promise((resolve) => (onOpened = resolve));
      continue;
    }
    shortPages = pageFrames < 3 ? shortPages + 1 : 0;
    if (shortPages > MAX_SHORT_PAGES) await askTab("restless");
    [page, pageFrames] = [probe, 0];
    probe.onGone = () => {
      run.hasThrown ||= probe.hasThrown;
      [probe.isGone, page] = [true, null];
      probe.interrupt?.();
    };
    const steps = [
      () => probe.loaded,
      () => askTab("settle"),
      probe.loadsEnded,
      probe.realFrame, // The browser drops input until it has shown the page.
      probe.realFrame,
      () => probe.frame(FRAME_MS, !run.paced),
    ];
    for (const step of steps) if (page) await onPage(step());
    run.pageBegan = performance.now();
  }
}

function stopAtError() {
  if (run.stopsAtErrors && (run.hasThrown || page?.hasThrown)) throw new GameThrew();
}

class GameThrew extends Error {}

async function keepPace(ms) {
  run.due = Math.max(run.due + ms, performance.now() - 50);
  do await onPage(page.realFrame());
  while (page && performance.now() < run.due - FRAME_MS / 2);
}

async function frame(ms = FRAME_MS) {
  if (replaying) await leaveReplay();
  if (unsent.length) await sendInput();
  if (!page) await pageReady();
  const isShown = run.paced && (run.frames + 1) % run.speed === 0; // A speed leaves frames out.
  await onPage(page.frame(ms, !isShown));
  pageFrames++;
  if (++run.frames % SETTLE_FRAMES === 0) await askTab("settle", run.frames);
  if (settings.paced && run.frames % TOLD_FRAMES === 0) tell("frames", run.frames);
  if (page && isShown) await keepPace(ms);
  if (!page) await pageReady();
  if (settings.film.from !== null) await film();
  stopAtError();
  if (run.frames > run.lastFrame) throw new StepError(`It passed the limit of ${run.lastFrame / 3600} minutes of play.`);
}

async function frames(count) {
  for (let left = count; left > 0; left--) await frame();
}

/** Runs frames until `find` gives something, and gives that, or undefined when the time is up. */
async function framesUntil(find, count) {
  for (let left = count; ; left--) {
    let found = await find();
    if (found === undefined && left === 0 && (await askTab("settle"))) left = count;
    if (found !== undefined || left === 0) return found;
    await frame();
  }
}
