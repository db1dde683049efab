// Follows the duck in play, and shows its face on the other screens.

import * as THREE from "three";
import { ease } from "./kit/kit.js";
import { settings } from "./settings.js";

const { camera: CAMERA } = settings;
const { degToRad, radToDeg, randFloatSpread } = THREE.MathUtils;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export function createCamera() {
  const camera = new THREE.PerspectiveCamera(CAMERA.fieldOfView, 1, 0.5, 220);
  const follow = { x: 0, y: 0 };
  let shaking = 0;
  const mascot = document.getElementById("mascot");
  mascot.hidden = false;

  return {
    camera,

    shake(amount) {
      if (!calm.matches) shaking = amount;
    },

    chase(duck, dt) {
      follow.x = ease(follow.x, duck.x * 0.6, 7, dt);
      follow.y = ease(follow.y, duck.y * 0.45, 7, dt);
      shaking = Math.max(0, shaking - dt);
      const x = follow.x + randFloatSpread(shaking);
      const y = follow.y + randFloatSpread(shaking);
      camera.position.set(x, y + CAMERA.height, duck.z + CAMERA.behind);
      camera.lookAt(x, y + 0.6, duck.z - CAMERA.lookAhead);
      // A tall window gets a wider angle, so that both banks stay in view.
      camera.aspect = innerWidth / innerHeight;
      const slope = Math.tan(degToRad(CAMERA.fieldOfView / 2));
      camera.fov = 2 * radToDeg(Math.atan(slope * Math.max(1, CAMERA.narrowest / camera.aspect)));
      camera.clearViewOffset();
    },

    /** Frames the duck in the space that the page keeps for a mascot, with water behind the words. */
    portrait(duck) {
      const space = mascot.getBoundingClientRect();
      const lift = innerHeight / 2 - (space.top + space.height * 0.42);
      camera.position.set(0, 3, duck.z + 5.2);
      camera.lookAt(0, 0.65, duck.z);
      camera.fov = 2 * radToDeg(Math.atan((0.18 * innerHeight) / Math.max(space.height, 1)));
      camera.setViewOffset(innerWidth, innerHeight, 0, lift, innerWidth, innerHeight);
    },
  };
}
