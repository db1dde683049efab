// The title, win and lose screens. Their words are on the page; this adds the cat.

import * as Phaser from "phaser";
import { paintCat } from "../art.js";
import { showMascot } from "../kit/kit.js";

export class Cover extends Phaser.Scene {
  constructor() {
    super("cover");
  }

  update(time) {
    const { screen } = this.registry.get("flow");
    if (screen === "play") {
      this.scene.start("play");
      return;
    }
    showMascot((ctx) => {
      ctx.translate(0, -30 + Math.sin(time / 400) * 2);
      ctx.rotate(screen === "lost" ? 0.3 : Math.sin(time / (screen === "won" ? 150 : 700)) * 0.1);
      ctx.scale(0.95, 0.95);
      paintCat(ctx, screen === "lost");
    });
  }
}
