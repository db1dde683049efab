// The duck and the things on the river. Each stands on the water at the origin.

import * as THREE from "three";
import { TAU } from "./kit/kit.js";
import { settings } from "./settings.js";
import { BALL, BEAD, bothSides, BOX, CONE, DISC, LUMP, model, part, ROD, UNLIT } from "./shapes.js";

const { colours, river } = settings;
const QUARTER = TAU / 4;

/** Faces -z. `wings` are the left and the right one, hinged at the shoulder. */
export function makeDuck() {
  const body = model([
    part(BALL, colours.duck, [0, 0.28, 0], [0.52, 0.42, 0.64]),
    part(BALL, colours.duck, [0, 0.55, 0.56], [0.22, 0.14, 0.36], [-1, 0, 0]),
    part(BALL, colours.duck, [0, 0.95, -0.28], 0.38),
    part(BALL, colours.beak, [0, 0.87, -0.66], [0.21, 0.075, 0.2]),
    part(BALL, colours.scarf, [0, 0.65, -0.24], [0.36, 0.11, 0.36]),
    part(BALL, colours.scarf, [0.12, 0.74, 0.2], [0.09, 0.04, 0.24], [-0.3, 0.5, 0]),
    part(CONE, colours.wing, [0, 1.38, -0.24], [0.07, 0.12, 0.07], [0.4, 0, 0]),
    ...bothSides((side) => [
      part(BEAD, colours.ink, [side * 0.19, 1.04, -0.57], [0.06, 0.075, 0.06]),
      part(LUMP, colours.white, [side * 0.19, 1.07, -0.62], 0.022),
      part(BEAD, colours.blossom, [side * 0.27, 0.9, -0.5], [0.07, 0.05, 0.07]),
    ]),
  ]);
  const wings = [-1, 1].map((side) => {
    const wing = model([part(BALL, colours.wing, [side * 0.08, -0.17, 0], [0.11, 0.25, 0.38])]);
    wing.position.set(side * 0.43, 0.55, 0.05);
    return wing;
  });
  return { body: body.add(...wings), wings };
}

export const makeShadow = () => model([part(DISC, colours.shadow, [0, 0.03, 0], [0.66, 1, 0.78])], UNLIT);

/** One maker for each `kind` in course.js. */
export const makers = {
  star() {
    const corners = Array.from({ length: 10 }, (_, i) =>
      new THREE.Vector2(0, i % 2 ? 0.2 : 0.42).rotateAround(new THREE.Vector2(), (i * TAU) / 10),
    );
    const bevel = { depth: 0.04, bevelSize: 0.07, bevelThickness: 0.09, bevelSegments: 1 };
    return new THREE.Mesh(
      new THREE.ExtrudeGeometry(new THREE.Shape(corners), bevel).translate(0, 0.55, 0),
      new THREE.MeshLambertMaterial({ color: colours.star, emissive: colours.wing, emissiveIntensity: 0.45 }),
    );
  },

  rock: () =>
    model([
      part(DISC, colours.foam, [0, 0.04, 0], 1.1),
      part(LUMP, colours.rock, [0, 0.7, 0], [0.9, 1.65, 0.85], [0, 0.5, 0.08]),
      part(LUMP, colours.rock, [0.5, 0.1, 0.45], 0.45, [1, 0, 0]),
    ]),

  log: () =>
    model([
      part(BOX, colours.foam, [0, 0, 0], [river.lane / 2, 0.04, 0.55]),
      part(ROD, colours.log, [0, 0.18, 0], [0.38, river.lane / 2, 0.38], [0, 0, QUARTER]),
      part(ROD, colours.wood, [0, 0.18, 0], [0.31, river.lane / 2 + 0.02, 0.31], [0, 0, QUARTER]),
      part(ROD, colours.log, [0.3, 0.58, 0], [0.09, 0.16, 0.09], [0, 0, -0.5]),
    ]),

  /** Faces +x. */
  crocodile: () =>
    model([
      part(DISC, colours.foam, [0, 0.04, 0], [1.7, 1, 0.7]),
      part(BALL, colours.crocodile, [-0.2, 0.12, 0], [0.85, 0.4, 0.46]),
      part(CONE, colours.crocodile, [-1.2, 0.14, 0], [0.26, 0.45, 0.26], [0, 0, QUARTER]),
      part(BOX, colours.crocodile, [0.85, 0.48, 0], [0.5, 0.1, 0.26], [0, 0, 0.4]),
      part(BOX, colours.scarf, [0.85, 0.1, 0], [0.48, 0.06, 0.24]),
      ...[-0.8, -0.45, -0.1].map((x) => part(CONE, colours.lily, [x, 0.56 + x * 0.12, 0], 0.14)),
      ...bothSides((side) => [
        part(BEAD, colours.white, [0.3, 0.62, side * 0.2], 0.18),
        part(BEAD, colours.ink, [0.35, 0.65, side * 0.31], 0.09),
        ...[0.8, 1.03, 1.26].map((x) =>
          part(CONE, colours.white, [x, x * 0.42 - 0.07, side * 0.21], [0.07, 0.09, 0.07], [TAU / 2, 0, 0]),
        ),
      ]),
    ]),

  lily: () =>
    model([
      part(ROD, colours.lily, [0, 0.04, 0], [0.95, 0.05, 0.95]),
      part(LUMP, colours.star, [0, 0.25, 0], 0.16),
      ...[0, 1, 2, 3, 4, 5].map((i) => {
        const angle = (i * TAU) / 6;
        const at = [Math.sin(angle) * 0.32, 0.25, Math.cos(angle) * 0.32];
        return part(LUMP, colours.blossom, at, [0.17, 0.09, 0.32], [-0.5, angle, 0]);
      }),
    ]),
};

/** Two poles and a string of flags, at the end of a level. */
export function makeGate() {
  const reach = river.halfWidth + 0.3;
  const flags = Array.from({ length: 11 }, (_, i) => {
    const colour = [colours.scarf, colours.white, colours.duck][i % 3];
    return part(CONE, colour, [((i - 5) / 5.8) * reach, 5.5, 0], [0.42, 0.45, 0.05], [0, 0, TAU / 2]);
  });
  return model([
    ...flags,
    part(BOX, colours.white, [0, 5.97, 0], [reach, 0.04, 0.04]),
    ...bothSides((side) => [
      part(ROD, colours.white, [side * reach, 3, 0], [0.15, 3.1, 0.15]),
      part(BALL, colours.scarf, [side * reach, 6.3, 0], 0.32),
    ]),
  ]);
}
