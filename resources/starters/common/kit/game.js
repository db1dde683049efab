// Runs a game that is painted on a 2D canvas.

import { tickCamera, useWorldUnits } from "./camera.js";
import { drawEffects } from "./effects.js";
import { createFlow } from "./flow.js";
import { runLoop } from "./loop.js";
import { clearButtons } from "./pointer.js";
import { byId, showMascot } from "./screens.js";
import { beginFrame, openStage, stage, useScreenUnits } from "./stage.js";

/**
 * Takes what `createFlow` in flow.js takes, and:
 * draw(stage, state, time, dt)    one frame of the world
 * drawUi(stage, state, time)      optional: what lies over the world, in the screen's units
 * drawCover(stage, state, time)   optional: the scenery behind the "title", "won" and "lost" screens
 * drawMascot(ctx, screen, time)   optional: the hero on those screens
 * react(event, state)             optional: sound and sparkle for each of `state.events`
 */
export async function runGame({ react, draw, drawUi, drawCover, drawMascot, ...rules }) {
  const flow = await createFlow({ ...rules, onPage: () => openStage(byId("stage")) });
  const { ctx } = stage;
  byId("screen").classList.toggle("dimmed", !drawCover);

  function step(dt) {
    for (const event of flow.step(dt)) react?.(event, flow.state);
  }

  /** Whatever one layer leaves set on the canvas does not reach the next. */
  function layer(paint) {
    ctx.save();
    paint();
    ctx.restore();
  }

  function frame(time, dt) {
    beginFrame();
    tickCamera(dt);
    clearButtons();
    if (flow.screen !== "play") {
      layer(() => (drawCover ?? draw)(stage, flow.state, time, dt));
      if (drawMascot) showMascot((brush) => drawMascot(brush, flow.screen, time));
      return;
    }
    layer(() => draw(stage, flow.state, time, dt));
    useWorldUnits();
    drawEffects(ctx);
    useScreenUnits();
    layer(() => drawUi?.(stage, flow.state, time));
  }

  runLoop(step, frame);
}
