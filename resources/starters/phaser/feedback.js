// The sound and sparkle for each event in the rules: Phaser's particles, tweens and camera.

import { DETAIL, tintOf } from "./art.js";
import { playSound } from "./kit/kit.js";
import { shownY } from "./screen.js";
import { settings } from "./settings.js";

const { colours, sounds } = settings;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const fontFamily = getComputedStyle(document.body).fontFamily;

export class Feedback {
  constructor(scene) {
    this.scene = scene;
    this.emitters = new Map(); // by colour
    scene.add.particles(0, 0, "spark", {
      follow: scene.cat,
      followOffset: { x: 0, y: 24 },
      frequency: 25,
      lifespan: 320,
      speedX: { min: -25, max: 25 },
      speedY: { min: 90, max: 150 },
      scale: { start: 0.7, end: 0 },
      tint: tintOf(colours.laser),
    });
  }

  react(happened) {
    const event = { ...happened, y: shownY(happened.y) };
    if (sounds[event.type]) playSound(event.type);
    if (event.gain) this.floatText(event, `+${event.gain}`);
    switch (event.type) {
      case "hit":
        this.burst(event, colours.white, 5);
        return this.flash(this.scene.sprites.get(event.id));
      case "pop":
        this.burst(event, colours[event.kind] ?? colours.white, event.kind === "king" ? 120 : 18);
        return this.shake(event.kind === "king" ? 12 : 1.5);
      case "fish":
        return this.burst(event, colours.gift, 24);
      case "hurt":
        this.burst(event, colours.orb, 30);
        return this.shake(9);
    }
  }

  burst({ x, y }, colour, count) {
    if (!this.emitters.has(colour)) {
      const emitter = this.scene.add.particles(0, 0, "spark", {
        emitting: false,
        lifespan: { min: 300, max: 650 },
        speed: { min: 50, max: 210 },
        scale: { start: 0.5, end: 0 },
        tint: tintOf(colour),
      });
      this.emitters.set(colour, emitter);
    }
    this.emitters.get(colour).explode(count, x, y);
  }

  flash(sprite) {
    if (sprite) this.scene.tweens.add({ targets: sprite, alpha: { from: 0.35, to: 1 }, duration: 160 });
  }

  floatText({ x, y }, words) {
    const style = { fontFamily, fontSize: 17, fontStyle: "900", color: colours.white, resolution: DETAIL };
    const text = this.scene.add.text(x, y - 10, words, style).setOrigin(0.5).setDepth(3);
    const onComplete = () => text.destroy();
    this.scene.tweens.add({ targets: text, y: y - 50, alpha: 0, duration: 800, ease: "Quad.easeIn", onComplete });
  }

  /** Phaser measures a shake in widths of the camera, and multiplies it by the zoom. */
  shake(units) {
    const camera = this.scene.cameras.main;
    if (!calm.matches) camera.shake(100 + units * 20, units / camera.width / camera.zoom, units > 5);
  }
}
