// Pictures from files: single ones, sheets cut by a grid, and sheets described by Aseprite's JSON.

import { fetchFile, fetchJson, reportUnused } from "./files.js";
import { TAU, wrap } from "./maths.js";
import { box, fade } from "./paint.js";
import { announceChange, onRecolour, settings } from "./tweaks.js";

const HERO = Symbol("the creator's hero");
const LARGEST_PIXEL_ART = 64; // A frame up to this size is enlarged with sharp pixels, unless `pixel` says otherwise.
const LARGEST_COPY = 2048;
const MOST_COPIES = 400;

const sheets = new Map(); // null for a file that could not be used
const copies = new Map();

export function loadPictures() {
  let heroPath = "";
  async function loadHero() {
    if (settings.heroPicture === heroPath) return false;
    const path = (heroPath = settings.heroPicture);
    const sheet = path ? await loadSheet({ file: path }).catch(reportUnused(path)) : null;
    if (path === heroPath) sheets.set(HERO, sheet);
    return true;
  }
  onRecolour(async () => (await loadHero()) && announceChange(true)); // Cached pictures may show the hero.

  const loads = Object.entries(settings.pictures ?? {}).map(async ([name, entry]) => {
    const options = typeof entry === "string" ? { file: entry } : entry;
    sheets.set(name, await loadSheet(options).catch(reportUnused(options.file)));
  });
  return Promise.all([loadHero(), ...loads]);
}

async function loadSheet({ file, frame, gap = 0, fps = 10, animations = {}, pixel }) {
  const described = /\.json$/i.test(file) ? await readAseprite(file) : null;
  const path = described?.path ?? file;
  const isVector = /\.svg$/i.test(path);
  const image = await (isVector ? loadSvg(path) : loadImage(path.split("/").map(encodeURIComponent).join("/")));
  const frames = described?.frames ?? cutGrid(image, frame ?? [image.width, image.height], gap, 1 / fps);
  pixel ??= !isVector && Math.max(frames[0].width, frames[0].height) <= LARGEST_PIXEL_ART;
  return { path, image, frames, isVector, pixel, animations: { ...described?.animations, ...animations } };
}

function loadImage(src) {
  return new Promise((resolve, reject) => {
    const image = new Image();
    image.onload = () => resolve(image);
    image.onerror = () => reject(new Error("the file is missing, or is not a picture"));
    image.src = src;
  });
}

/** Gives the picture the size of its viewBox: icons often state none, or "1em". */
async function loadSvg(path) {
  const svg = new DOMParser().parseFromString(await (await fetchFile(path)).text(), "image/svg+xml").documentElement;
  const { width, height } = svg.viewBox?.baseVal ?? {};
  if (width && height) for (const [side, size] of Object.entries({ width, height })) svg.setAttribute(side, size);
  return loadImage(`data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`);
}

/** A frame is cut from x, y, w, h of the file, and lies at left, top in a box of width and height. */
function cutGrid(image, size, gap, seconds) {
  const [w, h = w] = [size].flat();
  const [columns, rows] = [Math.floor((image.width + gap) / (w + gap)), Math.floor((image.height + gap) / (h + gap))];
  if (!(columns * rows >= 1)) throw new Error(`a frame of ${w}×${h} does not fit in its ${image.width}×${image.height}`);
  return Array.from({ length: columns * rows }, (_, i) => {
    const [x, y] = [(i % columns) * (w + gap), Math.floor(i / columns) * (h + gap)];
    return { x, y, w, h, left: 0, top: 0, width: w, height: h, seconds };
  });
}

async function readAseprite(file) {
  const { frames, meta = {} } = await fetchJson(file);
  if (!frames) throw new Error("it is not a sheet's JSON, as Aseprite writes it");
  const animations = (meta.frameTags ?? []).map(({ name, from, to, direction = "" }) => {
    const run = Array.from({ length: to - from + 1 }, (_, i) => from + i);
    if (direction.endsWith("reverse")) run.reverse();
    return [name, direction.startsWith("pingpong") ? [...run, ...run.slice(1, -1).reverse()] : run];
  });
  return {
    path: meta.image ? file.replace(/[^/]*$/, () => meta.image.split(/[/\\]/).pop()) : file.replace(/json$/i, "png"),
    animations: Object.fromEntries(animations),
    frames: Object.values(frames).map(({ frame, spriteSourceSize: offset, sourceSize: size = frame, duration = 100 }) => {
      return { ...frame, left: offset?.x ?? 0, top: offset?.y ?? 0, width: size.w, height: size.h, seconds: duration / 1000 };
    }),
  };
}

/** Draws a picture of `settings.pictures` with its middle, or its `feet`, at x, y. `size` is its height. */
export function sprite(ctx, name, x, y, { size, flip, angle = 0, alpha = 1, feet, tint, outline, ...which } = {}) {
  if (!sheets.has(name)) throw new Error(`There is no picture "${name}" in settings.pictures.`);
  const sheet = sheets.get(name);
  if (!sheet) return box(ctx, "#ff00ff", x - 12, y - 12, 24, 24);
  const index = frameIndex(sheet, which);
  const frame = sheet.frames[index];
  if (!frame) throw new Error(`${sheet.path} has the frames 0 to ${sheet.frames.length - 1}, and no frame ${index}.`);
  const scale = (size ?? (sheet.isVector ? 48 : frame.height)) / frame.height;

  ctx.save();
  ctx.translate(x, y);
  ctx.rotate(angle);
  ctx.scale(flip ? -scale : scale, scale);
  ctx.translate(frame.left - frame.width / 2, frame.top - frame.height / (feet ? 1 : 2));
  ctx.globalAlpha *= alpha;
  const { a, b } = ctx.getTransform();
  const density = Math.hypot(a, b);
  ctx.imageSmoothingEnabled = !sheet.pixel || density < 1;
  const { canvas, rim } = copyOf(sheet, index, density, tint, outline);
  ctx.drawImage(canvas, -rim, -rim, frame.w + rim * 2, frame.h + rim * 2);
  ctx.restore();
}

/** Draws the creator's own hero, `size` tall with its feet at the origin. Returns false if they chose none. */
export function heroPicture(ctx, size, options) {
  const sheet = sheets.get(HERO);
  if (!sheet) return false;
  const { width, height } = sheet.frames[0];
  sprite(ctx, HERO, 0, 0, { size: size * Math.min(1, (1.5 * height) / width), feet: true, time: performance.now() / 1000, ...options });
  return true;
}

function frameIndex({ path, frames, animations }, { frame, play, time, once }) {
  if (frame !== undefined || (!play && time === undefined)) return Math.floor(frame ?? 0);
  const run = play ? animations[play] : [...frames.keys()];
  if (!run) throw new Error(`${path} has no animation "${play}". It has: ${Object.keys(animations).join(", ") || "none"}.`);
  const lengths = run.map((index) => frames[index]?.seconds ?? 0.1);
  time ??= performance.now() / 1000;
  let left = once ? time : wrap(time, lengths.reduce((sum, each) => sum + each));
  return run.find((_, i) => (left -= lengths[i]) < 0) ?? run.at(-1);
}

/** Paints a frame once for each look and size. Sizes go up in steps, so a picture that pulses needs few copies. */
function copyOf({ path, image, frames, isVector, pixel }, index, density, tint, outline) {
  const { x, y, w, h } = frames[index];
  const stepped = Math.min(1.25 ** Math.ceil(Math.log(Math.max(density, 0.01)) / Math.log(1.25)), LARGEST_COPY / Math.max(w, h));
  const scale = isVector ? stepped : pixel ? 1 : Math.min(1, stepped);
  const key = [path, x, y, w, h, scale, tint, outline].join();
  if (copies.has(key)) return copies.get(key);

  const [width, height] = [w, h].map((side) => Math.max(1, Math.round(side * scale)));
  const edge = outline ? (pixel ? 1 : Math.ceil(Math.max(width, height) * 0.04)) : 0;
  const blank = () => Object.assign(document.createElement("canvas"), { width: width + edge * 2, height: height + edge * 2 }).getContext("2d");
  function flood(brush, colour) {
    brush.globalCompositeOperation = "source-in";
    box(brush, Array.isArray(colour) ? fade(brush, edge, edge + height, colour) : colour, 0, 0, width + edge * 2, height + edge * 2);
    brush.globalCompositeOperation = "source-over";
  }
  let brush = blank();
  brush.imageSmoothingQuality = "high";
  brush.drawImage(image, x, y, w, h, edge, edge, width, height);
  if (tint) flood(brush, tint);
  if (outline) {
    const [inside, sides] = [brush.canvas, pixel ? 4 : 16];
    brush = blank();
    for (let i = 0; i < sides; i++) brush.drawImage(inside, Math.cos((i * TAU) / sides) * edge, Math.sin((i * TAU) / sides) * edge);
    flood(brush, outline);
    brush.drawImage(inside, 0, 0);
  }
  if (copies.size >= MOST_COPIES) copies.delete(copies.keys().next().value);
  return copies.set(key, { canvas: brush.canvas, rim: edge / scale }).get(key);
}
