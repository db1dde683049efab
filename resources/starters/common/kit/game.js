// Runs a game that is painted on a 2D canvas.

import { clearEffects, updateEffects } from "./effects.js";
import { createFlow } from "./flow.js";
import { runLoop } from "./loop.js";
import { showMascot } from "./screens.js";
import { createStage } from "./stage.js";

/**
 * Takes what `createFlow` in flow.js takes, and:
 * react(event, state)             sound and sparkle for each event that the rules pushed
 * draw(stage, state, time, dt)    one frame of play
 * drawCover(stage, state, time)   the scenery behind the "title", "won" and "lost" screens
 * drawMascot(ctx, screen, time)   the hero on those screens
 */
export function runGame({ settings, react, draw, drawCover, drawMascot, ...rules }) {
  const stage = createStage(document.getElementById("stage"), settings.view);
  const flow = createFlow({ settings, ...rules, onStart: clearEffects });

  function step(dt) {
    updateEffects(dt);
    for (const event of flow.step(dt)) react(event, flow.state);
  }

  function frame(time, dt) {
    stage.beginFrame();
    if (flow.screen === "play") {
      draw(stage, flow.state, time, dt);
    } else {
      drawCover(stage, flow.state, time);
      showMascot((ctx) => drawMascot(ctx, flow.screen, time));
    }
  }

  runLoop(step, frame);
}
