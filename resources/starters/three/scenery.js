// The sky, the light, the water and the banks. One piece of valley is repeated without end.

import * as THREE from "three";
import { TAU, scatter } from "./kit/kit.js";
import { settings } from "./settings.js";
import { bothSides, BOX, CONE, LUMP, model, part, TILE, UNLIT } from "./shapes.js";

const { colours, river } = settings;
const PIECE = 48;

/** Returns `update(z, sky, dt)`, which keeps the valley around z and fades to that sky. */
export function addScenery(scene) {
  const sun = new THREE.DirectionalLight("white", 1.7);
  sun.position.set(-4, 8, 5);
  scene.add(sun, new THREE.HemisphereLight("white", colours.sand, 1.6));
  scene.fog = new THREE.Fog("white", river.sight * 0.3, river.sight);
  scene.background = scene.fog.color;

  const piece = new THREE.Group().add(makeWater(), makeBanks());
  const pieces = Array.from({ length: Math.ceil(river.sight / PIECE) + 2 }, () => piece.clone());
  const sky = makeSky();
  scene.add(sky, ...pieces);

  const wanted = new THREE.Color();
  let isFirst = true;
  return function update(z, { top, haze, sun: sunlight }, dt) {
    const nearest = Math.ceil(z / PIECE) + 1;
    pieces.forEach((each, i) => (each.position.z = (nearest - i) * PIECE));
    sky.position.z = z;
    const blend = isFirst ? 1 : 1 - Math.exp(-1.5 * dt);
    isFirst = false;
    sky.material.color.lerp(wanted.set(top), blend);
    scene.fog.color.lerp(wanted.set(haze), blend);
    sun.color.lerp(wanted.set(sunlight), blend);
  };
}

/** A wall round the horizon that is clear at the bottom, where the haze shows through. */
function makeSky() {
  const geometry = new THREE.CylinderGeometry(130, 130, 160, 16, 16, true).translate(0, 80, 0);
  const { position } = geometry.attributes;
  const shades = Array.from({ length: position.count }, (_, i) => [1, 1, 1, Math.min(position.getY(i) / 45, 1)]);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(shades.flat(), 4));
  const look = { vertexColors: true, transparent: true, fog: false, side: THREE.BackSide };
  return new THREE.Mesh(geometry, new THREE.MeshBasicMaterial(look));
}

function makeWater() {
  const streaks = Array.from({ length: 46 }, (_, i) => {
    const at = [(scatter(i) * 2 - 1) * river.halfWidth, 0.02, -scatter(i + 90) * PIECE];
    return part(TILE, colours.ripple, at, [0.04, 1, 0.3 + scatter(i + 40) * 0.6]);
  });
  const shores = bothSides((side) =>
    part(TILE, colours.foam, [side * river.halfWidth, 0.03, -PIECE / 2], [0.22, 1, PIECE / 2]),
  );
  const water = part(TILE, colours.water, [0, 0, -PIECE / 2], [river.halfWidth, 1, PIECE / 2]);
  return model([water, ...streaks, ...shores], UNLIT);
}

function makeBanks() {
  return model(
    bothSides((side) => {
      /** `count` things, spread along this bank from `near` to `far` from the water. */
      const spread = (count, near, far, make) =>
        Array.from({ length: count }, (_, i) => {
          const seed = i + count * 31 + side * 7;
          const x = side * (river.halfWidth + near + scatter(seed) * (far - near));
          return make(x, (-(i + scatter(seed + 0.3) * 0.7) * PIECE) / count, scatter(seed + 0.6), i);
        }).flat();
      return [
        part(BOX, colours.sand, [side * (river.halfWidth + 0.5), 0, -PIECE / 2], [0.5, 0.12, PIECE / 2]),
        part(BOX, colours.grass, [side * (river.halfWidth + 41), 0, -PIECE / 2], [40, 0.3, PIECE / 2]),
        ...spread(10, 2.4, 9, tree),
        ...spread(9, 0.9, 1.6, (x, z, n) => part(LUMP, colours.leaves[1], [x, 0.3, z], 0.4 + n * 0.4, [n, n, 0])),
        ...spread(20, 1.2, 5, (x, z, n) => part(LUMP, n < 0.5 ? colours.white : colours.blossom, [x, 0.4, z], 0.13)),
        ...spread(3, 18, 26, (x, z, n) => part(LUMP, colours.leaves[0], [x, 0, z], [11, 6 + n * 7, 12], [0, n * TAU, 0])),
      ];
    }),
  );
}

function tree(x, z, n, i) {
  const leaves = colours.leaves[i % colours.leaves.length];
  const size = 1.1 + n * 0.6;
  const trunk = part(BOX, colours.log, [x, 1, z], [0.17, 0.9, 0.17]);
  if (leaves === colours.leaves[0]) {
    return [trunk, ...[1, 0.7].map((tier) => part(CONE, leaves, [x, 1 + size * (4 - tier * 3), z], size * tier))];
  }
  return [
    trunk,
    part(LUMP, leaves, [x, 1.4 + size, z], size, [n, n * TAU, 0]),
    part(LUMP, leaves, [x + size * 0.6, 2, z + 0.5], size * 0.6, [0, n, n]),
  ];
}
