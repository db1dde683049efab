// The three.js scene. Each frame it is made to match the state; it decides nothing.

import * as THREE from "three";
import { createCamera } from "./camera.js";
import { across, gates, things } from "./course.js";
import { onRecolour } from "./kit/kit.js";
import { levels } from "./levels.js";
import { makeDuck, makeGate, makers, makeShadow } from "./models.js";
import { isRecovering } from "./rules.js";
import { addScenery } from "./scenery.js";
import { settings } from "./settings.js";
import { addSparks } from "./sparks.js";

const MOST_PIXELS = { fast: 4e6, slow: 5e5 };
const WAKE_DROPS = 40; // each second

/** Without one, smooth edges and a large canvas cost too many frames. */
function hasGraphicsCard() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  return !info || !/llvmpipe|swiftshader|basic render/i.test(gl.getParameter(info.UNMASKED_RENDERER_WEBGL));
}

export function createView(canvas) {
  const isFast = hasGraphicsCard();
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: isFast });
  const scene = new THREE.Scene();
  const { camera, chase, portrait, shake } = createCamera();
  const updateScenery = addScenery(scene);
  const sparks = addSparks(scene);
  const { body, wings } = makeDuck();
  onRecolour(() => {
    const fresh = makeDuck();
    [body, ...wings].forEach((mesh, i) => {
      mesh.geometry.dispose();
      mesh.geometry = [fresh.body, ...fresh.wings][i].geometry;
    });
  });
  const shadow = makeShadow();

  const originals = Object.fromEntries(Object.entries(makers).map(([kind, make]) => [kind, make()]));
  const meshes = things.map((thing) => originals[thing.kind].clone());
  const course = new THREE.Group().add(...meshes, ...gates.map((z) => makeGate().translateZ(z)));
  scene.add(body, shadow, course);

  function fit() {
    const [width, height] = [Math.max(1, innerWidth), Math.max(1, innerHeight)];
    const most = isFast ? MOST_PIXELS.fast : MOST_PIXELS.slow;
    renderer.setPixelRatio(Math.min(devicePixelRatio, Math.sqrt(most / (width * height))));
    renderer.setSize(width, height, false);
  }
  fit();
  addEventListener("resize", fit);

  function placeDuck({ x, y, z, vx, vy }, time, flaps) {
    body.position.set(x, y + Math.sin(time * 5) * 0.03, z);
    body.rotation.set(vy * 0.03, -vx * 0.06, -vx * 0.03);
    const lift = flaps ? 1.4 + Math.sin(time * 24) * 0.6 : 0.1;
    wings.forEach((wing, i) => (wing.rotation.z = i ? lift : -lift));
    shadow.position.set(x, 0, z);
    shadow.scale.setScalar(1 / (1 + y * 0.2));
  }

  function placeThings({ duck, taken, time }) {
    for (const thing of things) {
      const mesh = meshes[thing.id];
      const ahead = duck.z - thing.z;
      mesh.visible = ahead > -settings.camera.behind && ahead < settings.river.sight && !taken.includes(thing.id);
      if (!mesh.visible) continue;
      mesh.position.set(across(thing, time), thing.y, thing.z);
      // What has been passed shrinks away, so that it never hides the duck.
      mesh.scale.setScalar(THREE.MathUtils.smoothstep(ahead, -5, -1.5));
      if (thing.kind === "star") mesh.rotation.y = time * 3 + thing.z * 0.2;
      if (thing.kind === "crocodile") {
        const heading = across(thing, time + 0.1) - mesh.position.x;
        mesh.rotation.y = (THREE.MathUtils.clamp(heading * 8, -1, 1) - 1) * (Math.PI / 2);
      }
    }
  }

  function drawPlay(state, time, dt) {
    const { duck } = state;
    const isPlaying = state.status === "playing";
    placeDuck(duck, time, duck.y > 0 || !isPlaying);
    placeThings(state);
    // A duck that was hit spins for as long as it is safe.
    if (isRecovering(state)) {
      const left = 1 - (state.time - duck.hurtAt) / settings.duck.safeTime;
      body.rotation.y += isPlaying ? left ** 2 * Math.PI * 6 : time * 12;
    }
    if (isPlaying && duck.y === 0) {
      const count = Math.floor(WAKE_DROPS * dt + Math.random());
      sparks.burst(duck, settings.colours.foam, { count, speed: 2.4, size: 0.13, carry: duck.speed * 0.6 });
    }
    chase(duck, dt);
  }

  function drawCover(screen, time) {
    const duck = { x: 0, y: 0, z: time * 1.5, vx: 0, vy: 0 };
    placeDuck(duck, time, screen === "won");
    body.rotation.set(0.15, Math.PI + 0.45 + Math.sin(time) * 0.25, screen === "lost" ? 0.7 : 0);
    portrait(duck);
  }

  function draw({ state, screen }, time, dt) {
    course.visible = screen === "play";
    if (screen === "play") drawPlay(state, time, dt);
    else drawCover(screen, time);
    updateScenery(body.position.z, settings.skies[levels[state.level].sky], dt);
    sparks.update(dt);
    renderer.render(scene, camera);
  }

  return { draw, shake, burst: sparks.burst };
}
