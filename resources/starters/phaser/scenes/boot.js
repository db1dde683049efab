// Makes the textures, then starts the other scenes. Files would be loaded in a `preload` here.

import * as Phaser from "phaser";
import { DETAIL, pictures } from "../art.js";
import { onRecolour } from "../kit/kit.js";

export class Boot extends Phaser.Scene {
  constructor() {
    super("boot");
  }

  create() {
    for (const [key, { size, paint }] of Object.entries(pictures)) {
      const texture = this.textures.createCanvas(key, size * DETAIL, size * DETAIL);
      const repaint = () => {
        texture.context.reset();
        texture.context.setTransform(DETAIL, 0, 0, DETAIL, texture.width / 2, texture.height / 2);
        paint(texture.context);
        texture.refresh();
      };
      repaint();
      onRecolour(repaint);
    }
    this.scene.launch("sky").start("cover");
  }
}
