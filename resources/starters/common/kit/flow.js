// The course of a game, whatever draws it: title screen, play, win or lose, and play again.

import { createInput, isShortcut, listenToKeys } from "./input.js";
import { setUpPage, showHud, showScreen } from "./screens.js";
import { isMuted, playSound, toggleMute, wakeSound } from "./sound.js";
import { load, save } from "./storage.js";
import { addTouchControls } from "./touch.js";
import { onTweak } from "./tweaks.js";

const START_KEYS = ["Enter", "NumpadEnter", "Space"];

// The last moment stays in view this long, so a late jump does not skip the end screen.
const ENDING_SECONDS = 0.8;

/**
 * levels                          the list of levels
 * newGame(level)                  a fresh state with `status`, `level`, `score`, `hearts` and `events`
 * update(state, controls, dt)     one step; sets `status` to "won" or "lost" to end the game
 * hud(state)                      { goal, urgent } for the score bar
 * describe(state)                 what the checks need to see, as plain JSON
 * onStart()                       optional; runs as each game begins
 *
 * Returns the present `state`, the `screen` ("title", "play", "won" or "lost"), and `step(dt)`,
 * which runs the rules once and returns the events that they pushed.
 */
export function createFlow({ settings, levels, newGame, update, hud, describe, onStart }) {
  const input = createInput();
  const bestKey = `${settings.title}: best score`;
  let best = load(bestKey, 0);
  let state = newGame(0);
  let screen = "title";
  let ending = 0;
  let paused = false;
  let mostHearts = settings.hearts;

  function start() {
    if (screen !== "play") startAt(0);
  }

  function startAt(level) {
    state = newGame(level);
    screen = "play";
    ending = 0;
    input.forgetPresses();
    onStart?.();
    showScreen(screen);
  }

  function finish() {
    screen = state.status;
    const record = state.score > best ? "A new best!" : `Best ${best}`;
    best = Math.max(best, state.score);
    save(bestKey, best);
    playSound(settings.sounds[screen]);
    showScreen(screen, {
      ...settings.screens[screen],
      start: "Play again",
      record: `Score ${state.score} · ${record}`,
    });
  }

  function endAs(status) {
    state.status = status;
    finish();
  }

  function step(dt) {
    const controls = input.read();
    if (screen !== "play") return [];
    showHud({ hearts: state.hearts, mostHearts, score: state.score, ...hud(state) });
    if (paused) return [];
    if (state.status === "playing") {
      update(state, controls, dt);
    } else {
      ending += dt;
      if (ending >= ENDING_SECONDS) finish();
    }
    return state.events.splice(0);
  }

  function setPaused(value) {
    paused = value;
    document.body.classList.toggle("paused", paused);
  }

  setUpPage(settings);
  onTweak(() => {
    setUpPage(settings);
    if (state.status === "playing") state.hearts = Math.max(1, state.hearts + settings.hearts - mostHearts);
    mostHearts = settings.hearts;
  });
  showScreen(screen, {
    heading: settings.title,
    message: settings.tagline,
    start: "Play",
    record: best ? `Best ${best}` : "",
  });

  listenToKeys(input, settings.keys);
  addTouchControls(input, settings.touch);
  addSoundControls();
  document.getElementById("screen").addEventListener("click", start);
  addEventListener("keydown", (event) => {
    if (START_KEYS.includes(event.code) && !event.repeat && !isShortcut(event)) start();
  });
  addEventListener("blur", () => setPaused(true));
  for (const type of ["focus", "keydown", "pointerdown"]) addEventListener(type, () => setPaused(false));

  // For the checks, and for the studio's "Start from…" menu. Levels count from 1 here.
  window.playpen = {
    state: () => ({ screen, level: state.level + 1, hearts: state.hearts, score: state.score, best, ...describe(state) }),
    scenes: {
      ...Object.fromEntries(levels.map((_, level) => [`Level ${level + 1}`, () => startAt(level)])),
      "Win screen": () => endAs("won"),
      "Lose screen": () => endAs("lost"),
    },
  };

  return {
    step,
    get state() {
      return state;
    },
    get screen() {
      return screen;
    },
  };
}

function addSoundControls() {
  const button = document.getElementById("mute");
  const show = () => button.setAttribute("aria-checked", !isMuted());
  function toggle() {
    toggleMute();
    show();
  }
  show();
  button.addEventListener("click", toggle);
  addEventListener("keydown", (event) => {
    if (event.code === "KeyM" && !event.repeat && !isShortcut(event)) toggle();
  });
  for (const type of ["keydown", "pointerup"]) addEventListener(type, wakeSound);
}
