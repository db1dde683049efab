// Steps the rules, and makes the game objects match the state. It decides nothing.

import * as Phaser from "phaser";
import { isWindingUp } from "../aliens.js";
import { DETAIL } from "../art.js";
import { Feedback } from "../feedback.js";
import { createStepper } from "../kit/kit.js";
import { isRecovering } from "../rules.js";
import { fitCamera, shownY, upright } from "../screen.js";
import { settings } from "../settings.js";

const SCALE = 1 / DETAIL;

export class Play extends Phaser.Scene {
  constructor() {
    super("play");
  }

  create() {
    fitCamera(this);
    this.flow = this.registry.get("flow");
    this.sprites = new Map(); // by the id of the thing in the state
    this.cat = this.add.sprite(0, 0, "cat").setDepth(1);
    this.feedback = new Feedback(this);
    this.advance = createStepper((dt) => {
      for (const event of this.flow.step(dt)) this.feedback.react(event);
    });
  }

  update(time, delta) {
    this.advance(delta / 1000);
    const { state, screen } = this.flow;
    if (screen !== "play") {
      this.scene.start("cover");
      return;
    }
    this.showCat(state);
    this.unseen = new Set(this.sprites.keys());
    for (const alien of state.aliens) this.showAlien(alien, state.time);
    for (const laser of state.lasers) this.show(laser, "laser").setRotation(Math.atan2(laser.vx, -laser.vy * upright.stretch));
    for (const orb of state.orbs) this.show(orb, "orb").setDepth(2);
    for (const fish of state.fish) this.show(fish, "fish").setRotation(Math.sin(state.time * 7) * 0.35);
    for (const id of this.unseen) {
      this.sprites.get(id).destroy();
      this.sprites.delete(id);
    }
  }

  /** Places the sprite of a thing, made on first sight. One that a frame does not show is removed. */
  show({ id, x, y }, texture) {
    if (!this.sprites.has(id)) this.sprites.set(id, this.add.sprite(x, y, texture));
    this.unseen.delete(id);
    return this.sprites.get(id).setPosition(x, shownY(y)).setScale(SCALE * upright.grow);
  }

  showAlien(alien, time) {
    const squash = Math.sin(time * (alien.dive ? 18 : 5) + alien.id) * 0.05;
    const shiver = isWindingUp(alien, time) ? Math.sin(time * 45) * 0.2 : 0;
    const size = SCALE * upright.grow;
    this.show(alien, alien.kind).setScale(size * (1 + squash), size * (1 - squash)).setRotation(shiver);
  }

  showCat(state) {
    const { x, y, vx, firedAt } = state.cat;
    const recoil = Math.max(0, 5 - (state.time - firedAt) * 40);
    this.cat.setPosition(x, shownY(y) + recoil + Math.sin(state.time * 4) * 2).setScale(SCALE * upright.grow ** 2);
    this.cat.setRotation((vx / settings.cat.speed) * 0.22);
    this.cat.setAlpha(isRecovering(state) ? 0.7 + Math.sin(state.time * 25) * 0.3 : 1);
  }
}
