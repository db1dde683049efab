// Uses the parts of the kit that no starter shows. Laid over the bare starter, with assets that the test makes.

import * as kit from "./kit/kit.js";
import { settings } from "./settings.js";

Object.assign(settings, {
  keys: { ...kit.DIRECTION_KEYS, talk: ["Space"] },
  font: "assets/font.ttf",
  pictures: {
    icon: "assets/icon.svg",
    grid: { file: "assets/two #1.png", frame: [2, 2], animations: { back: [1, 0] } },
    described: "assets/sheet.json",
  },
});
settings.sounds.file = "assets/beep.wav";

window.kit = kit;
window.started = [];
for (const { prototype } of [OscillatorNode, AudioBufferSourceNode]) {
  const { start } = prototype;
  prototype.start = function (...when) {
    window.started.push(this.buffer?.duration ?? "tone");
    start.apply(this, when);
  };
}

/** The colours along the middle of an 80-pixel square in which `paint(ctx)` has drawn about the origin. */
window.colours = (paint) => {
  const ctx = Object.assign(document.createElement("canvas"), { width: 80, height: 80 }).getContext("2d");
  ctx.translate(40, 40);
  paint(ctx);
  const bits = ([red, green, blue, alpha]) => [red, green, blue].map((part) => Number(part > 200 && alpha > 128)).join("");
  return [10, 39, 40, 70].map((x) => bits(ctx.getImageData(x, 40, 1, 1).data)).join(" ");
};

kit.runGame({
  levels: [{}, { scene: "cellar" }],
  newGame: (level, before) => ({ x: 0, time: 0, answers: [], carried: before?.answers ?? null }),
  update(state, controls, dt) {
    state.time += dt;
    state.x += kit.axis(controls, "left", "right");
    if (!controls.pressed.includes("talk")) return;
    kit.say("<b>Owl</b>", "Tea?", ["Yes", "No", "Leave"]).then((answer) => {
      state.answers.push(answer);
      if (answer === 2) state.status = "next";
    });
  },
  draw() {},
  describe: ({ x, time, answers, carried }) => ({ x, time, answers, carried }),
});
