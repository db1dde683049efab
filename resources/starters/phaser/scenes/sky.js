// The stars and the planet. It runs all the time, behind the other scenes.

import * as Phaser from "phaser";
import { DETAIL, tintOf } from "../art.js";
import { scatter, wrap } from "../kit/kit.js";
import { fitCamera } from "../screen.js";
import { settings } from "../settings.js";

const STARS = 90;

export class Sky extends Phaser.Scene {
  constructor() {
    super("sky");
  }

  create() {
    const space = this.add.graphics();
    const [top, bottom] = settings.colours.space.map(tintOf);
    this.stars = Array.from({ length: STARS }, (_, i) => {
      const nearness = (i / STARS) ** 3;
      const star = this.add.image(0, 0, "spark").setAlpha(0.35 + nearness * 0.3);
      return star.setScale(0.1 + nearness * 0.06, 0.1 + nearness * 0.3).setData("speed", 0.015 + nearness * 0.2);
    });
    const planet = this.add.image(0, 0, "planet").setScale(1 / DETAIL);

    fitCamera(this, (area) => {
      this.area = area;
      space.clear().fillGradientStyle(top, top, bottom, bottom).fillRectShape(area);
      planet.setPosition(area.right - 95, area.bottom - 190);
    });
  }

  update(time) {
    const { x, y, width, height } = this.area;
    this.stars.forEach((star, i) => {
      const fallen = wrap(scatter(i + 0.5) + (time / 1000) * star.getData("speed"), 1);
      star.setPosition(x + scatter(i) * width, y + fallen * height);
    });
  }
}
