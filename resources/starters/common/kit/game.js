// Runs a game: title screen, play, win or lose, and play again.

import { clearEffects, updateEffects } from "./effects.js";
import { createInput, isShortcut, listenToKeys } from "./input.js";
import { runLoop } from "./loop.js";
import { setUpPage, showHud, showMascot, showScreen } from "./screens.js";
import { isMuted, playSound, toggleMute, wakeSound } from "./sound.js";
import { createStage } from "./stage.js";
import { load, save } from "./storage.js";
import { addTouchControls } from "./touch.js";

const START_KEYS = ["Enter", "NumpadEnter", "Space"];

// The last moment stays in view this long, so a late jump does not skip the end screen.
const ENDING_SECONDS = 0.8;

/**
 * newGame()                       a fresh state with `status`, `score`, `hearts` and `events`
 * update(state, controls, dt)     one step; sets `status` to "won" or "lost" to end the game
 * react(event, state)             sound and sparkle for each event that the rules pushed
 * draw(stage, state, time, dt)    one frame of play
 * drawCover(stage, state, time)   the scenery behind the "title", "won" and "lost" screens
 * drawMascot(ctx, screen, time)   the hero on those screens
 * hud(state)                      { goal, urgent } for the score bar
 */
export function runGame({ settings, newGame, update, react, draw, drawCover, drawMascot, hud }) {
  const stage = createStage(document.getElementById("stage"), settings.view);
  const input = createInput();
  const bestKey = `${settings.title}: best score`;
  let best = load(bestKey, 0);
  let state = newGame();
  let screen = "title";
  let ending = 0;
  let paused = false;

  function start() {
    if (screen === "play") return;
    state = newGame();
    screen = "play";
    ending = 0;
    input.forgetPresses();
    clearEffects();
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

  function step(dt) {
    const controls = input.read();
    updateEffects(dt);
    if (screen !== "play" || paused) return;
    if (state.status === "playing") {
      update(state, controls, dt);
      for (const event of state.events.splice(0)) react(event, state);
    } else {
      ending += dt;
      if (ending >= ENDING_SECONDS) finish();
    }
  }

  function frame(time, dt) {
    stage.beginFrame();
    if (screen === "play") {
      draw(stage, state, time, dt);
      showHud({ hearts: state.hearts, mostHearts: settings.hearts, score: state.score, ...hud(state) });
    } else {
      drawCover(stage, state, time);
      showMascot((ctx) => drawMascot(ctx, screen, time));
    }
  }

  function setPaused(value) {
    paused = value;
    document.body.classList.toggle("paused", paused);
  }

  setUpPage(settings);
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
  runLoop(step, frame);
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
