// The verb `replay`. `page/replay.js` does the playing.

const LAST_FRAMES = 120; // A page that froze or crashed could not send its last moments.

/** The recording under way, or the one that was: its name, and whether the game ended badly. */
let replaying = null;

/** Ends a replay, as any other input or passing of time does. */
async function leaveReplay() {
  if (!replaying || replaying.isRunning) return;
  replaying = null;
  if (page?.replay) await onPage(page.replay.leave(true));
}

async function resizeTo(width, height) {
  const size = await askTab("resize", [width, height]);
  const slack = settings.paced ? 4 : 0; // A view that is scaled to fit has rounded sides.
  const isOff = () => screenSize().some((side, axis) => Math.abs(side - size[axis]) > slack);
  for (let tries = 0; tries < 2500 && isOff(); tries++) {
    await (page?.pause(2) ?? new Promise((resolve) => opener.setTimeout(resolve, 2)));
  }
}

async function startReplay(name) {
  const { refusal, address, size, touch, endsBadly } = await askTab("replay", name);
  if (refusal) throw new StepError(refusal);
  replaying = { name, endsBadly, isRunning: true };
  [unsent, corrections, mouse, run.touch] = [[], {}, null, touch];
  held.clear();
  await resizeTo(...size);
  if (page) {
    // Going to the same address would load nothing, if that has a # in it.
    gameWindow().history.replaceState(null, "", address);
    await onPage(new Promise(() => gameWindow().location.reload()));
  } else {
    opener.location.replace(address);
  }
  await pageReady();
}

const canReach = (name, secondsBeforeEnd) => Boolean(replaying?.name === name && page?.replay?.aim(secondsBeforeEnd));

verbs.replay = async (name, secondsBeforeEnd = 0) => {
  if (typeof name !== "string") throw new StepError(`replay takes the name of a recording’s file, not ${quoted(name)}.`);
  framesIn(secondsBeforeEnd);
  if (!canReach(name, secondsBeforeEnd)) await startReplay(name);
  const [started, { replay }] = [page, page];
  if (!replay) throw new StepError("The replay did not begin: the game left its page, or the recording is damaged.");
  replay.aim(secondsBeforeEnd);
  Object.assign(replay, { resize: resizeTo, waitForCode: () => askTab("settle") });
  replaying.isRunning = true;
  try {
    while (page === started && !replay.hasArrived()) await frame();
    if (page === started && replay.hasEnded() && replaying.endsBadly) {
      await onPage(replay.leave(false));
      await frames(LAST_FRAMES);
    }
  } finally {
    replaying.isRunning = false;
  }
  stopAtError();
};

/** The state as the recording's last task read it. */
const replayedState = () => page?.replay?.endState ?? null;
