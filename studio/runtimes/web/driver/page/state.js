// Reads what the game offers in `window.playpen`, and the values of expressions.

const MAX_JSON = 64 * 1024;
const MAX_SCENES = 40;

function whyNotJson(value) {
  if (typeof value === "number") return Number.isFinite(value) ? "" : String(value);
  if (typeof value !== "object") return ["function", "symbol", "bigint"].includes(typeof value) ? `a ${typeof value}` : "";
  const kind = [Map, Set, real.Promise, Node].find((each) => value instanceof each);
  return kind ? `a ${kind.name}` : "";
}

/** Writes a value as JSON, or throws a sentence that names what is in the way. */
function asJson(value, what) {
  let room = MAX_JSON;
  function checked(key, part) {
    const why = whyNotJson(part);
    if (why) throw `${what} is not plain JSON: ${key ? `“${key}”` : "it"} is ${why}.`;
    room -= key.length + 4 + (typeof part === "string" ? part.length : 0);
    if (room < 0) throw `${what} is over ${MAX_JSON / 1024} KB of JSON. Give only what a check needs.`;
    return typeof part === "string" ? part.toWellFormed() : part;
  }
  try {
    return real.stringify(value, checked) ?? "null";
  } catch (error) {
    if (/call stack/.test(error?.message)) throw `${what} is nested too deeply. Give only what a check needs.`;
    if (!/circular/.test(error?.message)) throw error;
    throw `${what} is not plain JSON: a part of it contains itself.`;
  }
}

/** The game's state as JSON, or undefined if it offers none. */
function readState() {
  const offered = window.playpen;
  if (typeof offered?.state === "function") return asJson(offered.state(), "The game’s state");
}

function sceneNames() {
  const scenes = Object.entries(window.playpen?.scenes ?? {});
  const names = scenes.filter(([, start]) => typeof start === "function").map(([name]) => name);
  return names.slice(0, MAX_SCENES).map((name) => name.toWellFormed());
}
