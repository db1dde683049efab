// Loads files in every way that a game can, and offers as its state the ways that have not worked.
import {a} from "ring";
import {b} from "./lib/ring-b.js";
import level from "./data/level.json" with {type: "json"};
// import nothing from "./a comment.js";
const one = 1, dot = `art/dot${one}.png`, words = 'import x from "./y.js"; import.meta.url';
const loaded = (it, type = "load") => new Promise((yes, no) => {
  it.addEventListener(type, yes); it.addEventListener("error", no); });
const picture = async (src) => { const it = new Image(); it.crossOrigin = "anonymous";
  it.src = src; await loaded(it); return it; };
const inCss = async (it) => (await picture(/"(.*)"/.exec(getComputedStyle(it).backgroundImage)[1])).width;
const made = () => document.body.appendChild(document.createElement("div"));
const answer = async (worker, given = 20) => {
  worker.postMessage(given); return (await loaded(worker, "message")).data; };
const ways = {
  modules: () => a() + b() === "ba" && inline === b && level.size === 3,
  text: () => words.length === 39 && kept.value.includes("art/") && awkward === level.awkward,
  page: () => document.compatMode === "CSS1Compat" && document.documentElement.lang === "fr",
  ownAddress: () => classicAt.endsWith("/lib/classic.js") && import.meta.url.endsWith("/main.js"),
  dynamic: async () => (await import(`./lib/${"ring-b"}.js`)).b === b && (await import("ring")).a === a,
  fetch: async () => (await (await fetch(new URL("data/level.json", import.meta.url))).json()).size,
  request: async () => (await fetch(new Request("./data/../data/level.json?x#y"))).ok,
  xhr() { const it = new XMLHttpRequest(); it.open("GET", "/"); it.open("GET", "data/level.json", false); it.send();
    return it.status === 200 && JSON.parse(it.responseText).size; },
  async canvas() { const it = await picture(dot), pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(it, 0, 0); return pen.getImageData(0, 0, 1, 1).data[0] && it.src.endsWith(dot); },
  tag: () => tag.decode().then(() => true),
  markup() { const it = made(); it.innerHTML = `<img src='${dot}'>`; return loaded(it.firstChild); },
  attribute() { const it = new Image(); it.setAttribute("src", dot); return loaded(it); },
  sheet: async () => (await loaded(window), inCss(styled)),
  style() { const it = made(); it.style.backgroundImage = `url(${dot})`; return inCss(it); },
  rule() { const it = made(); it.id = "late";
    document.head.appendChild(document.createElement("style")).append(`#late {background: url(${dot})}`);
    return inCss(it); },
  script() { const it = document.createElement("script"); it.src = "lib/late" + ".js";
    return loaded(document.head.appendChild(it)).then(() => window.late); },
  sound: () => loaded(new Audio("beep" + ".wav"), "canplaythrough"),
  font: async () => (await document.fonts.load("9px Own")).length && new FontFace("B", "url(own.ttf)").load(),
  wasm: async () => (await WebAssembly.instantiateStreaming(fetch("f.wasm"))).instance.exports.f() === 42,
  worker: async () => await answer(new Worker("work/classic.js")) === 24,
  moduleWorker: async () =>
    await answer(new Worker(new URL("work/module.js", import.meta.url), {type: "module"})) === 43,
  async ownWorker() {
    const url = URL.createObjectURL(new Blob(["onmessage = async (e) => postMessage((await fetch(e.data)).ok)"]));
    const worker = new Worker(url); URL.revokeObjectURL(url);
    return answer(worker, new URL(dot, location.href).href); },
  worklet: () => new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule("work/let.js").then(() => true),
};
new XMLHttpRequest().open("GET", "never-sent");
const waiting = new Set(Object.keys(ways));
let presses = 0;
const show = () => out.textContent = `${[...waiting].join(" ") || "All ways work"} ${presses}`;
for (const [name, way] of Object.entries(ways)) {
  (async () => way())().then((works) => { if (works) waiting.delete(name); show(); },
    (error) => console.error(name, String(error)));
}
addEventListener("keydown", () => { presses++; show(); });
window.playpen = {state: () => ({phase: "play", waiting: [...waiting], presses})};
