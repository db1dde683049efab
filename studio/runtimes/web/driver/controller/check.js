// Runs one check: gives it `play`, and finds the line at which it failed.

const MAX_CHECK_FRAMES = 60 * 3600;
const IDLE_SECONDS = 3;

let checkModule = null;

function placeIn(stack) {
  const found = /^\s+at .*?(http:\/\/\S+?):(\d+):\d+\)?$/m.exec(stack);
  return found && [found[1], Number(found[2])];
}

/** Loads a check. A script element, unlike import(), tells the line of a syntax error. */
async function loadCheck(address) {
  await new Promise((resolve, reject) => {
    const fail = (message, place) => reject(Object.assign(new StepError(message), { place }));
    onerror = (message, file, line) => (fail(String(message).replace(/^Uncaught /, ""), [file, line]), true);
    const script = Object.assign(document.createElement("script"), { type: "module", src: address, onload: resolve });
    script.onerror = () => fail("A file that it imports does not exist.");
    document.head.append(script);
  });
  checkModule = await import(address);
  if (typeof checkModule.default !== "function") {
    throw new StepError("It has no “export default async function (play) { … }”.");
  }
  const { title = "", device = "desktop" } = checkModule;
  if (typeof title !== "string") throw new StepError("Its title is not a text. Put it in quotes.");
  return { title: String(title).slice(0, 200).toWellFormed(), device: String(device).slice(0, 40).toWellFormed() };
}

/** Runs the loaded check. The first failure ends it, even if the check catches that. */
function runCheck(maxPictures) {
  Object.assign(run, { stopsAtErrors: true, lastFrame: MAX_CHECK_FRAMES, pictures: 0, maxPictures });
  return new Promise((resolve, reject) => {
    let [busy, caller, expectations, calls, inputs, isOver, toldAt] = ["", null, 0, 0, 0, false, -Infinity];

    function fail(error, origin = caller) {
      const isOurs = error instanceof StepError || error instanceof GameThrew;
      const failure = isOurs ? error : new StepError(`The check threw ${error}`);
      failure.place ??= placeIn(isOurs ? origin?.stack : error?.stack) ?? placeIn(origin?.stack);
      isOver = true;
      Object.assign(run, { lastFrame: 0, stopsAtErrors: false, maxPictures: Infinity });
      reject(failure);
      return failure;
    }

    function enter(name) {
      if (isOver) throw new StepError("The check is over.");
      caller = new Error();
      // If the page stops answering, the tab knows no more than it has been told.
      if (++calls < 200 || performance.now() - toldAt > 100) {
        toldAt = performance.now();
        tell("at", placeIn(caller.stack));
      }
      if (busy) throw fail(new StepError(`play.${name} began before play.${busy} had ended. Put “await” before each.`));
      return caller;
    }

    const play = {
      expect(truth, words = "") {
        const origin = enter("expect");
        if (typeof truth?.then === "function" || typeof truth === "function") {
          throw fail(new StepError("expect was given a promise or a function, which is always true."), origin);
        }
        expectations++;
        if (!truth) throw fail(new StepError(`Not true: ${words || "what it expects"}`), origin);
      },
    };
    for (const [name, verb] of Object.entries(settings.blind ? { ...verbs, ...BLIND_VERBS } : verbs)) {
      play[name] = async (...given) => {
        const origin = enter(name);
        if (name === "until") expectations++, (given[0] = allowingVerbs(given[0]));
        if (INPUT_VERBS.has(name)) inputs++;
        try {
          if (name === "down" || name === "up") return verb(...given); // These take no time.
          busy = name;
          return await verb(...given);
        } catch (error) {
          throw fail(error, origin);
        } finally {
          busy = "";
        }
      };
    }

    /** Lets the test of an `until` steer the game as it watches. */
    function allowingVerbs(test) {
      if (typeof test !== "function") return test;
      const steering = async (state) => {
        busy = "";
        const result = await test(state);
        if (busy) throw new StepError(`play.${busy} needs “await”, in an async test.`);
        busy = "until";
        return result;
      };
      return Object.assign(Object.defineProperty(steering, "length", { value: test.length }), { source: test });
    }

    let [callsBefore, idle] = [-1, 0];
    const watch = setInterval(() => {
      idle = busy || calls !== callsBefore ? 0 : idle + 1;
      callsBefore = calls;
      if (isOver) clearInterval(watch);
      else if (idle >= IDLE_SECONDS) fail(new StepError("It waits for something that never comes. Wait with play.wait or play.until."));
    }, 1000);
    onerror = (message, file, line, column, error) => (fail(error ?? message), true);
    onunhandledrejection = (event) => (event.preventDefault(), fail(event.reason));

    (async () => {
      stopAtError();
      await checkModule.default(play);
      if (busy) throw new StepError(`It ended before play.${busy} had. Put “await” before it.`);
      busy = "the end";
      await sendInput();
      await onPage(page.pause(0)); // A rejected promise is reported a moment later.
      stopAtError();
      if (!expectations) throw new StepError("It has neither an expect nor an until, so it proves nothing.");
      isOver = true;
      resolve({ gaveInput: inputs > 0 });
    })().catch(fail);
  });
}

/** These tell a check nothing of the game. One that passes even so proves nothing. */
const BLIND_VERBS = {
  state: async () => ({}),
  text: async () => "",
  evaluate: async () => null,
  async until(test) {
    if (!(await test({}))) throw new StepError("What it waits for never came.");
    return {};
  },
};

const INPUT_VERBS = new Set("press down type move click drag wheel look touch gamepad replay".split(" "));
