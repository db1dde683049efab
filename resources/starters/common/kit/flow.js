// The course of a game, whatever draws it: title screen, play, pause, win or lose, and play again.

import { resetCamera } from "./camera.js";
import { closeDialogue, listenToDialogue, speech, steerDialogue, updateDialogue } from "./dialogue.js";
import { clearEffects, updateEffects } from "./effects.js";
import { createInput, isShortcut, listenToGamepads, listenToKeys } from "./input.js";
import { playMusic, updateMusic } from "./music.js";
import { listenToPointer, readPointer, resetPointer } from "./pointer.js";
import { buildPage, byId, dressPage, showBanner, showHud, showScreen } from "./screens.js";
import { isMuted, loadSounds, playSound, toggleMute, wakeSound } from "./sound.js";
import { loadPictures } from "./sprites.js";
import { load, save } from "./storage.js";
import { addTouchControls, touchControls } from "./touch.js";
import { onTweak, settings } from "./tweaks.js";
import { loadFonts } from "./widgets.js";

const START_KEYS = ["Enter", "NumpadEnter", "Space"];
const ENDINGS = { won: { heading: "You win!", message: "" }, lost: { heading: "Game over", message: "" } };

// The last moment stays in view this long, so a late jump does not skip the end screen.
const ENDING_SECONDS = 0.8;

/**
 * newGame(level, before)          a fresh state; `before` is the state of the level that was just cleared
 * update(state, controls, dt)     one step; sets `status` to "won", "lost" or "next" to end the level
 * levels                          optional: a list, in which a level may have a `name`, a `hint` and a `scene`
 * hud(state)                      optional: texts for the score bar
 * describe(state)                 optional: what the checks need to see, as plain JSON
 * scenes                          optional: more scenes, each a function that changes a fresh state
 * onPage()                        optional: runs when the page is ready, before the first `newGame`
 *
 * Resolves, once the game's files have loaded, to the present `state`, the `screen` ("title", "play", "won" or
 * "lost"), `isPaused`, and `step(dt)`, which runs the rules once and returns the `events` that they pushed.
 */
export async function createFlow({ levels = [{}], newGame, update, hud, describe, scenes = {}, onPage }) {
  if (!settings.theme) throw new Error("settings.js must have a theme, and end with: await useTweaks(settings);");
  await Promise.all([loadPictures(), loadFonts(), loadSounds()]);
  const keys = settings.keys ?? {};
  const input = createInput();
  buildPage();
  dressPage();
  addTouchControls(input, touchControls(settings));
  onPage?.();

  let best = load("best score", 0);
  let record = best ? `Best ${best}` : "";
  let state = freshState(0);
  let screen = "title";
  let ending = 0;
  let pause = ""; // "menu" if the player asked for it, or "away" while the window has lost the keys
  let shownLevel = 0;
  let mostHearts = settings.hearts;

  function freshState(level, before) {
    const fresh = newGame(level, before);
    fresh.status ??= "playing";
    fresh.level ??= level;
    return fresh;
  }

  function start() {
    if (screen !== "play") startAt(screen === "lost" && settings.retryLevel ? state.level : 0);
  }

  function startAt(level, before) {
    for (const reset of [clearEffects, closeDialogue, resetPointer, input.forgetPresses]) reset();
    state = freshState(level, before);
    ending = 0;
    setPause("");
    show("play");
    announceLevel();
  }

  function announceLevel() {
    shownLevel = state.level;
    resetCamera();
    const { name, hint } = levels[shownLevel] ?? {};
    if (name) showBanner(name, hint);
  }

  function show(name) {
    screen = name;
    if (name === "play") return showScreen(name);
    const words = name === "title" ? { heading: settings.title, message: settings.tagline, start: "Play" } : { start: "Play again" };
    showScreen(name, { ...ENDINGS[name], ...words, record, ...settings.screens?.[name], ...(name === "title" ? {} : state.ending) });
  }

  function finish(status) {
    if (status === "next" && state.level + 1 < levels.length) return startAt(state.level + 1, state);
    state.status = status === "lost" ? "lost" : "won";
    closeDialogue();
    setPause("");
    if (state.score !== undefined) {
      const score = Math.floor(state.score);
      record = `Score ${score} · ${score > best ? "A new best!" : `Best ${best}`}`;
      best = Math.max(best, score);
      save("best score", best);
    }
    if (settings.sounds?.[state.status]) playSound(state.status);
    show(state.status);
  }

  function setPause(kind) {
    pause = kind;
    document.body.dataset.pause = kind;
  }

  function togglePause() {
    if (screen === "play") setPause(pause === "menu" ? "" : "menu");
  }

  function takeGamepad(order) {
    wakeSound();
    if (screen !== "play") {
      if (order === "confirm" || order === "pause") start();
    } else if (order === "pause") togglePause();
    else if (pause) setPause("");
    else steerDialogue(order);
  }

  function step(dt) {
    const wasTalking = speech();
    pollGamepads().forEach(takeGamepad);
    const controls = { ...input.read(), pointer: readPointer() };
    updateMusic(!pause && (screen === "play" || screen === "title"));
    if (screen === "play") showHud(state, mostHearts, hud?.(state));
    if (pause && screen === "play") return [];
    updateEffects(dt);
    if (screen !== "play") return [];
    if (wasTalking) {
      updateDialogue(dt);
    } else if (state.status === "playing") {
      update(state, controls, dt);
      if (state.level !== shownLevel) announceLevel();
    } else if ((ending += dt) >= ENDING_SECONDS) {
      finish(state.status);
    }
    return state.events?.splice(0) ?? [];
  }

  onTweak(() => {
    dressPage();
    show(screen);
    if (settings.hearts === mostHearts) return;
    if (state.status === "playing") state.hearts = Math.max(1, state.hearts + settings.hearts - mostHearts);
    mostHearts = settings.hearts;
  });
  closeDialogue();
  show("title");
  playMusic(settings.music);

  const pollGamepads = listenToGamepads(input, keys);
  listenToKeys(input, keys);
  listenToPointer(byId("stage"), input);
  listenToDialogue(() => pause === "menu", input.forgetPresses);
  const toggleSound = addSoundButton();
  byId("screen").addEventListener("click", start);
  byId("pause").addEventListener("click", togglePause);
  byId("menu").addEventListener("click", ({ target }) => (target.id === "restart" ? startAt(state.level) : setPause("")));
  addEventListener("keydown", (event) => {
    if (event.repeat || isShortcut(event)) return;
    const isFree = !Object.values(keys).flat().includes(event.code);
    if (isFree && event.code === "KeyM") return toggleSound();
    if (isFree && ["KeyP", "Escape"].includes(event.code)) return togglePause();
    if (START_KEYS.includes(event.code)) start();
    setPause("");
  });
  addEventListener("blur", () => setPause(pause || "away"));
  for (const type of ["focus", "pointerdown"]) addEventListener(type, () => pause === "away" && setPause(""));

  // For the checks, and for the studio's "Start from…" menu. Levels count from 1 here.
  window.playpen = {
    state: () => {
      const { level, hearts = null, score = null } = state;
      return { screen, paused: Boolean(pause), level: level + 1, hearts, score, best, dialogue: speech(), ...describe?.(state) };
    },
    scenes: Object.fromEntries([
      ...levels.map((level, i) => [level.scene ?? `level-${i + 1}`, () => startAt(i)]),
      ...Object.entries(scenes).map(([name, prepare]) => [name, () => void (startAt(0), prepare(state))]),
      ["win-screen", () => finish("won")],
      ["lose-screen", () => finish("lost")],
    ]),
  };

  return {
    step,
    get state() {
      return state;
    },
    get screen() {
      return screen;
    },
    get isPaused() {
      return Boolean(pause) && screen === "play";
    },
  };
}

/** Returns the function that the button calls. */
function addSoundButton() {
  const show = () => byId("mute").setAttribute("aria-checked", !isMuted());
  function toggle() {
    toggleMute();
    show();
  }
  show();
  byId("mute").addEventListener("click", toggle);
  for (const type of ["keydown", "pointerup"]) addEventListener(type, wakeSound);
  return toggle;
}
