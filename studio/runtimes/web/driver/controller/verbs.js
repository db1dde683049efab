// The verbs of play, as a check and the agent's tool both have them.

const MAX_SECONDS = 3600;
const MAX_TYPED = 500;
const CLICK_FRAMES = 3;
const APPEAR_FRAMES = 180; // How long a verb waits for its text, or for `window.playpen`.
const PROMISE_FRAMES = 600;
const TAP_FRAMES = 30; // A finger that stays longer makes no click.
const MAX_STOPS = 200;
const PAD_BUTTONS = "A B X Y LB RB LT RT Back Start LS RS Up Down Left Right".split(" ");

const quoted = (value) => String(stringify(value) ?? value).slice(0, 80);
const isPair = (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isFinite);
const listOf = (value) => (Array.isArray(value) ? [...value] : [value]);

function framesIn(seconds) {
  if (!(typeof seconds === "number" && seconds >= 0 && seconds <= MAX_SECONDS)) {
    throw new StepError(`Give from 0 to ${MAX_SECONDS} seconds, not ${quoted(seconds)}.`);
  }
  return Math.max(Math.round(seconds * FRAMES_A_SECOND), Math.sign(seconds));
}

const someFrames = (seconds) => Math.max(1, framesIn(seconds));

/** Turns a place into pixels. Text is waited for a little, and scrolled to. */
async function locate(place) {
  await sendInput();
  if (isPair(place) && place.every((part) => part >= 0 && part <= 1)) {
    return screenSize().map((side, axis) => Math.round(place[axis] * (side - 1)));
  }
  if (typeof place !== "string" || !place.trim()) {
    throw new StepError(`A place is [x, y], each from 0 to 1, or a control’s text; not ${quoted(place)}.`);
  }
  const find = () => ((run.frames - began) % 15 ? undefined : (page.placeOfText(place) ?? undefined));
  const began = run.frames;
  const found = await framesUntil(find, APPEAR_FRAMES);
  if (found) return found.map(Math.round);
  const seen = page.visibleText().replaceAll("\n", " | ").slice(0, 300);
  const advice = seen ? `It says: ${seen}` : "No text can be read there, so give [x, y].";
  throw new StepError(`Nothing that can be clicked on the screen says ${quoted(place)}. ${advice}`);
}

/** Calls into the game. What it throws becomes a step's error, at the game's own line. */
function inGame(work, what) {
  try {
    return work();
  } catch (error) {
    throw gameFailure(error, what);
  }
}

function gameFailure(error, what) {
  if (typeof error === "string" && error.endsWith(".")) return new StepError(error);
  const place = page?.placeOf(error);
  const isGames = place && !place[0].includes(settings.checksPath);
  return Object.assign(new StepError(`${what} threw ${error}`), isGames && { place });
}

/** Calls into the game, and lets it run until the promise that it may give has settled. */
async function settled(work, what) {
  const value = inGame(work, what);
  if (typeof value?.then !== "function") return value;
  let outcome;
  value.then((result) => (outcome = { result }), (error) => (outcome = { error }));
  await onPage(page.pause(0));
  await framesUntil(() => outcome, PROMISE_FRAMES);
  if (!outcome) throw new StepError(`${what} gave a promise that did not settle.`);
  if ("error" in outcome) throw gameFailure(outcome.error, what);
  return outcome.result;
}

function stateNow() {
  const json = inGame(page.readState, "playpen.state()");
  return json === undefined ? undefined : JSON.parse(json);
}

function needTouch() {
  if (!run.touch) throw new StepError("This device has no touch screen. Use phone, phone-wide or tablet.");
}

async function holdFingers(places, count) {
  let isCanceled = await sendTouch("touchstart", places);
  await frames(count);
  isCanceled = (await sendTouch("touchend", places)) || isCanceled;
  if (!isCanceled && places.length === 1 && count <= TAP_FRAMES) await sendTap(places[0]);
  await frame();
}

// Each that lets go of something runs one more frame, so that a game which polls notices.
const verbs = {
  async wait(seconds) {
    await frames(framesIn(seconds));
  },

  async until(test, seconds = 10) {
    if (typeof test !== "function") throw new StepError("until takes a function of the state, and then seconds.");
    async function find() {
      const state = stateNow();
      // A game that is still starting may not offer its state yet.
      const isEarly = state === undefined && test.length > 0 && pageFrames < APPEAR_FRAMES;
      return !isEarly && (await test(state ?? null)) ? { state } : undefined;
    }
    await sendInput();
    const found = await framesUntil(find, framesIn(seconds));
    if (found) return found.state ?? null;
    const state = page.readState();
    const now = state ? ` The state is ${state.slice(0, 500)}` : "";
    throw new StepError(`It waited ${seconds} s, and this never held: ${squeezed(test.source ?? test)}.${now}`);
  },

  down(keys) {
    for (const code of listOf(keys)) setHeld(code, true);
  },

  up(keys) {
    for (const code of listOf(keys)) setHeld(code, false);
  },

  async press(keys, seconds = 0.1) {
    const count = someFrames(seconds);
    listOf(keys).forEach(checkKey);
    verbs.down(keys);
    await frames(count);
    verbs.up(listOf(keys).reverse());
    await frame();
  },

  async type(text) {
    if (typeof text !== "string" || text.length > MAX_TYPED) {
      throw new StepError(`type takes a text of at most ${MAX_TYPED} characters.`);
    }
    for (const character of text.toWellFormed()) {
      const code = settings.typedBy[character];
      for (const type of ["keydown", "keyup"]) {
        queueKey(type, code ?? "", character === "\n" || character === "\t" ? {} : { key: character }, character);
        await frame();
      }
    }
  },

  async move(place) {
    await moveMouse(await locate(place));
    await frame();
  },

  async click(place) {
    if (run.touch) return holdFingers([await locate(place)], CLICK_FRAMES);
    await verbs.move(place);
    await verbs.press("MouseLeft", CLICK_FRAMES / FRAMES_A_SECOND);
  },

  async drag(from, to, seconds = 0.5) {
    const stops = [];
    for (const place of isPair(to) ? [to] : listOf(to)) stops.push(await locate(place));
    if (stops.length < 1 || stops.length > MAX_STOPS) throw new StepError(`drag goes through 1 to ${MAX_STOPS} places.`);
    const [start, end] = [await locate(from), stops.at(-1)];
    const count = Math.max(2, Math.round(framesIn(seconds) / stops.length));
    if (run.touch) await sendTouch("touchstart", [start]);
    else await moveMouse(start), await frame(), verbs.down("MouseLeft");
    await frame();
    for (const [leg, stop] of stops.entries()) {
      for (let done = 1; done <= count; done++) {
        const place = (stops[leg - 1] ?? start).map((part, axis) => Math.round(part + ((stop[axis] - part) * done) / count));
        await (run.touch ? sendTouch("touchmove", [place]) : moveMouse(place));
        await frame();
      }
    }
    if (run.touch) await sendTouch("touchend", [end]);
    else verbs.up("MouseLeft");
    await frame();
  },

  async wheel(pixels, place) {
    const [deltaX, deltaY] = typeof pixels === "number" ? [0, pixels] : listOf(pixels);
    if (!isPair([deltaX, deltaY])) throw new StepError("wheel takes pixels down, or [right, down].");
    if (place !== undefined) await moveMouse(await locate(place));
    await sendInput();
    unsent.push(["wheel", ...mousePlace(), deltaX, deltaY]);
    corrections.wheel = { deltaX, deltaY, deltaMode: 0 };
    await sendInput();
    for (let i = 0; i < 3 && page; i++) await onPage(page.realFrame()); // The browser scrolls.
    await frame();
  },

  async look(right, down, seconds = 0.1) {
    if (!isPair([right, down])) throw new StepError("look takes the pixels right and down that the mouse moves.");
    const count = someFrames(seconds);
    for (let done = 0; done < count; done++) {
      const by = [right, down].map((all) => Math.round((all * (done + 1)) / count) - Math.round((all * done) / count));
      const size = screenSize();
      // The browser drops a move that goes nowhere, so a locked pointer goes to and fro by a pixel.
      const step = page.isPointerLocked() ? [mousePlace()[0] % 2 ? -1 : 1, 0] : by;
      await moveMouse(mousePlace().map((part, axis) => Math.max(0, Math.min(part + step[axis], size[axis] - 1))), by);
      await frame();
    }
  },

  async touch(places, seconds = 0.1) {
    needTouch();
    const [count, fingers] = [someFrames(seconds), []];
    for (const place of isPair(places) ? [places] : listOf(places)) fingers.push(await locate(place));
    if (fingers.length < 1 || fingers.length > 5) throw new StepError("touch takes from one to five places.");
    await holdFingers(fingers, count);
  },

  async gamepad({ buttons = [], axes = [] } = {}, seconds = 0.1) {
    const pressed = listOf(buttons).map((name) => (Number.isInteger(name) ? name : PAD_BUTTONS.indexOf(name)));
    if (pressed.includes(-1) || !listOf(axes).every((axis) => Math.abs(axis) <= 1)) {
      throw new StepError(`gamepad takes {buttons, axes}: buttons from ${PAD_BUTTONS.join(", ")}; axes from -1 to 1.`);
    }
    const count = someFrames(seconds);
    await sendInput();
    for (const [now, length] of [[[pressed, listOf(axes)], count], [[[], []], 1]]) {
      if (!settings.withoutInput && !page.settings.deaf) page.setGamepad(...now);
      await frames(length);
    }
  },

  async scene(name) {
    await sendInput();
    await framesUntil(() => page.sceneNames()[0], APPEAR_FRAMES);
    const names = page.sceneNames();
    if (!names.includes(name)) {
      const known = names.length ? `It has ${names.join(", ")}.` : "It offers none in window.playpen.scenes.";
      throw new StepError(`The game has no scene ${quoted(name)}. ${known}`);
    }
    await settled(() => page.startScene(name), `The scene ${quoted(name)}`);
    await frame();
  },

  async state() {
    if (unsent.length || !page) await sendInput();
    const state = stateNow() ?? (await framesUntil(stateNow, APPEAR_FRAMES));
    if (state === undefined) throw new StepError("The game offers no window.playpen.state().");
    return state;
  },

  async text() {
    await sendInput();
    return page.visibleText();
  },

  async evaluate(source) {
    await sendInput();
    const { asJson, evaluate } = page;
    const expression = typeof source === "function" ? `(${source})()` : String(source);
    const value = await settled(() => evaluate(expression), "The expression");
    return JSON.parse(inGame(() => asJson(value, "The expression’s value"), "The expression"));
  },

  async reload() {
    await sendInput();
    held.clear();
    await onPage(new Promise(() => gameWindow().location.reload()));
    await pageReady();
    stopAtError();
  },

  async picture(label = "") {
    await sendInput();
    if (++run.pictures > run.maxPictures) throw new StepError(`It takes more than ${run.maxPictures} pictures.`);
    if (settings.film.from === null) await takePicture(label);
  },
};

let [marks, filmed] = [0, 0];

async function takePicture(label) {
  let canvas;
  const mark = [(++marks * 37) % 256, (marks * 101) % 256, 77];
  while (!(canvas = await onPage(page.pose(`rgb(${mark})`)))) await pageReady();
  await askTab("picture", { label: String(label).slice(0, 100).toWellFormed(), mark, canvas });
}

/** Takes the film's next picture, if that is due. */
async function film() {
  const { from, rate, count } = settings.film;
  if (filmed < count && run.frames >= Math.round((from + (filmed + 1) / rate) * FRAMES_A_SECOND)) {
    filmed++;
    await takePicture("");
  }
}

const squeezed = (source) => String(source).replace(/\s+/g, " ").slice(0, 200);
