import { createFlow, runLoop } from "./kit/kit.js";
import { across, gates, things } from "./course.js";
import { react } from "./feedback.js";
import { levels } from "./levels.js";
import { newGame, update } from "./rules.js";
import { settings } from "./settings.js";
import { createView } from "./view.js";

function hud({ duck }) {
  return `Home in ${Math.max(0, Math.ceil(duck.z - gates.at(-1)))} m`;
}

function describe({ duck, taken, time }) {
  const round = (value) => Math.round(value * 100) / 100;
  const near = things.filter(({ id, z }) => z < duck.z + 1 && z > duck.z - 20 && !taken.includes(id));
  return {
    duck: { x: round(duck.x), y: round(duck.y), speed: round(duck.speed) },
    stars: taken.length,
    things: near.map((thing) => ({ kind: thing.kind, x: round(across(thing, time)), ahead: round(duck.z - thing.z) })),
  };
}

const flow = await createFlow({ levels, newGame, update, hud, describe });
const view = createView(document.getElementById("stage"));

function step(dt) {
  for (const event of flow.step(dt)) react(event, flow.state, view);
}

runLoop(step, (time, dt) => view.draw(flow, time, dt));
