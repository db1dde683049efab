// Carries out the tab's orders, one at a time.

const orders = {
  ...verbs,
  ...surveyOrders,
  loadCheck,
  runCheck,
  replayedState,

  /** Replaces the empty page with the game, once that page has the device's size. */
  async load(address, [width, height], touch) {
    run.touch = touch;
    const slack = settings.paced ? 4 : 0; // A view that is scaled to fit has rounded sides.
    while (Math.abs(opener.innerWidth - width) > slack || Math.abs(opener.innerHeight - height) > slack) {
      await new Promise((resolve) => opener.setTimeout(resolve, 2));
    }
    opener.location.replace(address);
    await pageReady();
  },

  /** `until`, with an expression for its test. That runs in the game's page, and has `state`. */
  async untilTrue(source, seconds) {
    await sendInput();
    let [compiledFor, compiled] = [null, null];
    function test(state) {
      if (compiledFor !== page) compiled = inGame(() => page.evaluate(`(state) => (${source}\n)`), "The expression");
      compiledFor = page;
      const value = inGame(() => compiled(state), "The expression");
      return typeof value === "function" ? inGame(() => value(state), "The expression") : value;
    }
    const usesState = /\bstate\b|=>/.test(source);
    await verbs.until(Object.assign(usesState ? test : () => test(null), { source }), seconds);
  },

  /** What the game offers now. No time passes. */
  async observe() {
    await sendInput();
    const seen = { scenes: page.sceneNames(), text: page.visibleText() };
    try {
      return { ...seen, state: inGame(page.readState, "playpen.state()") };
    } catch (error) {
      return { ...seen, stateProblem: error.message.toWellFormed() };
    }
  },

  /** Runs frames in real time and paints each, until `count` or `ms` is reached. Gives their rate. */
  async measureRate(count, ms) {
    const [began, wasPaced] = [performance.now(), run.paced];
    let done = 0;
    for (run.paced = true; done < count && performance.now() - began < ms; done++) await frame();
    run.paced = wasPaced;
    return [done, performance.now() - began];
  },

  async deafen() {
    await sendInput();
    page.settings.deaf = true;
  },
};

async function obey(name, given) {
  try {
    tell("done", { value: (await orders[name](...given)) ?? null, frames: run.frames });
  } catch (error) {
    const message = String(error instanceof StepError ? error.message : error).slice(0, 2000).toWellFormed();
    tell("done", { frames: run.frames, failure: { message, place: error?.place ?? null, gameThrew: error instanceof GameThrew } });
  }
}

Object.defineProperty(window, settings.token, {
  value: {
    obey,
    answer: (value) => tabAnswers.shift()(value),
    pageOpened: () => onOpened(),
    setSpeed: (speed) => (run.speed = speed),
  },
});
tell("ready");
