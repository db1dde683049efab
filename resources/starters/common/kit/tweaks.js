// Lays the values of tweaks.json over the settings, and takes new ones while the game runs.

import { fetchJson, reportUnused } from "./files.js";
import { nameSaves } from "./storage.js";

const COLOUR = /^#([0-9a-f]{3}){1,2}$/i;
const WORD_TYPES = ["text", "choice", "picture"];

const listeners = [];
const wordNames = new Set();

/** The game's settings, for the rest of the kit. */
export let settings = {};

/** `listener()` runs after a change, for whatever was made once from the settings. */
export const onTweak = (listener) => listeners.push(listener);

/** Likewise, but only if a colour, a text, a choice or a picture has changed. */
export const onRecolour = (listener) => listeners.push((isLook) => isLook && listener());

export function announceChange(isLook) {
  for (const listener of listeners) listener(isLook);
}

/** A tweak's name is its path in the settings, such as "hero.speed" or "colours.grass.0". */
export async function useTweaks(gameSettings) {
  settings = gameSettings;
  for (const name of ["title", "tagline", "heroPicture"]) settings[name] ??= "";
  const newer = Object.create(null);
  globalThis.addEventListener?.("tweaks", (event) => {
    Object.assign(newer, event.detail);
    const taken = Object.entries(event.detail).filter(([name, value]) => put(name, value));
    announceChange(taken.some(([, value]) => typeof value === "string"));
    if (taken.length === Object.keys(event.detail).length) event.preventDefault(); // No reload is needed.
  });

  try {
    for (const [name, tweak] of Object.entries((await fetchJson("tweaks.json")).tweaks)) {
      if (WORD_TYPES.includes(tweak?.type)) wordNames.add(name);
      if (!put(name, newer[name] ?? tweak?.value)) console.error(`tweaks.json: "${name}" fits nothing in settings.js.`);
    }
  } catch (error) {
    reportUnused("tweaks.json")(error);
  }
  nameSaves(settings.title);
}

function put(name, value) {
  const path = name.split(".");
  const key = path.pop();
  const owner = path.reduce((part, step) => (Object.hasOwn(part ?? {}, step) ? part[step] : null), settings);
  if (typeof value === "string" && !wordNames.has(name)) {
    if (!COLOUR.test(value)) return false;
    if (value.length === 4) value = value.replace(/\w/g, "$&$&"); // The art appends an opacity.
  }
  if (typeof owner !== "object" || typeof value === "object" || value === undefined) return false;
  if (typeof owner?.[key] !== typeof value) return false;
  owner[key] = value;
  return true;
}
