// Just enough of a page for the kit. Import it first. Whatever is drawn goes into `record`.

import { createHash } from "node:crypto";

let hash = createHash("sha1");
export const record = (...things) => hash.update(JSON.stringify(things));

/** A digest of all that was recorded since the last call. */
export function recorded() {
  const digest = hash.digest("hex");
  hash = createHash("sha1");
  return digest;
}

const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive || key === "toJSON" ? () => 1 : anything),
  set: (_, key, value) => record(key, value),
  apply: (_, self, given) => record(given) && anything,
  construct: (_, given) => record(given) && anything,
});

export const page = new EventTarget();
Object.assign(globalThis, {
  ...{ document: anything, Path2D: anything, performance: { now: () => 0 }, matchMedia: anything, getComputedStyle: anything },
  ...{ innerWidth: 900, innerHeight: 600, devicePixelRatio: 1 },
  addEventListener: page.addEventListener.bind(page),
});

/** Says whether the game took the values. */
export const tweak = (detail) => !page.dispatchEvent(new CustomEvent("tweaks", { detail, cancelable: true }));
