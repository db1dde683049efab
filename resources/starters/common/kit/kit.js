// All that a game needs of the kit. README.md shows how to use it.

export { camera } from "./camera.js";
export { say } from "./dialogue.js";
export { burst, clearEffects, floatText, ring, shake, tween, wait } from "./effects.js";
export { createFlow } from "./flow.js";
export { runGame } from "./game.js";
export { DIRECTION_KEYS, axis } from "./input.js";
export { loadLevels } from "./levels.js";
export { createStepper, runLoop } from "./loop.js";
export * from "./maths.js";
export { playMusic } from "./music.js";
export * from "./paint.js";
export { drag } from "./pointer.js";
export { showBanner, showMascot } from "./screens.js";
export { playSound } from "./sound.js";
export { heroPicture, sprite } from "./sprites.js";
export { stage } from "./stage.js";
export { load, save } from "./storage.js";
export { onRecolour, onTweak, useTweaks } from "./tweaks.js";
export { bar, button, panel, text } from "./widgets.js";
