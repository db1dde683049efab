// Puts off painting on a 2D canvas until its pixels are needed, and then paints as little as it can.
//
// The game's drawing code runs in every frame. Paths and paint are only noted. Transforms reach the
// browser at once, and styles before anything could tell. Invariants:
// - Whatever reads a canvas, or changes something that its notes refer to, paints them first.
// - Earlier frames are dropped only if the last one, or the last few, come out the same on black and on white.
// - A call that the browser would refuse goes to the browser, so it throws where it always did.

const MAX_NOTES = 1 << 23; // Numbers, which is 64 MiB and half a minute of a busy game.
const NOT_A_NUMBER = -1.2345e308; // Stands in the notes for the next of `things`.
const FEW_FRAMES = 3; // So many are painted sooner than the last one could be tested.

// What shows through a seam between two shapes, or through a strong fade, is gone after so many.
const FADING_FRAMES = 16;
const TELL_EVERY_MS = 500; // A long replay must not be taken for an endless loop.

const Pen = CanvasRenderingContext2D.prototype;
const describePen = (name) => Object.getOwnPropertyDescriptor(Pen, name);
const native = Object.fromEntries(Object.getOwnPropertyNames(Pen).map((n) => [n, describePen(n).value]));
const styleNames = Object.getOwnPropertyNames(Pen).filter((name) => describePen(name).set);
const styles = styleNames.map(describePen);
const actions = [];
const sheets = new WeakMap(); // By canvas and by context.
const unpainted = new Set();
const readersOf = new WeakMap(); // For a picture, the sheets whose notes draw it.
let lastSheet = { pen: null };

/** The notes of one canvas. */
class Sheet {
  constructor(pen) {
    Object.assign(this, { pen, canvas: pen.canvas, numbers: new Float64Array(4096), isRead: false });
    Object.assign(this, { texts: [], textFrame: -1, first: null, last: null });
    Object.assign(this, { lateStyles: styles.map(() => ""), knownStyles: styles.map(() => "") });
    this.reset();
  }

  reset() {
    this.forget();
    Object.assign(this, { depth: 0, isClipped: false, unknown: -1 });
  }

  forget() {
    Object.assign(this, { size: 0, things: [], frames: 0, isNoting: false, frame: -1, late: 0, starts: [] });
    unpainted.delete(this);
  }

  /** Decides, at a frame's first call, whether to note the frame or to paint it as it comes. */
  beginFrame() {
    if (this.size > MAX_NOTES * 0.9) this.paint();
    const isClean = this.depth === 0 && !this.isClipped;
    if (!(clock.hurried && this.canvas.isConnected)) this.paint();
    else if (isClean) this.markStart();
    this.frame = clock.frame;
  }

  /** Gives the browser the styles that are still only noted. `late` has a bit for each. */
  setLateStyles() {
    for (let style = 0; this.late; style++, this.late >>>= 1) {
      if (this.late & 1) styles[style].set.call(this.pen, this.lateStyles[style]);
    }
  }

  /** Keeps what a replay from here must start with. `unknown` has a bit for each style set since. */
  markStart() {
    this.setLateStyles();
    const { pen, size, things, knownStyles, unknown } = this;
    for (let i = 0; i < styles.length; i++) if (unknown & (1 << i)) knownStyles[i] = styles[i].get.call(pen);
    this.unknown = 0;
    const state = [native.getTransform.call(pen), native.getLineDash.call(pen), knownStyles.slice()];
    this.last = { at: size, thing: things.length, state, hasPath: false, usesOldPath: false };
    this.starts[this.frames % FADING_FRAMES] = this.last;
    if (this.frames++ === 0) this.first = this.last;
    this.isNoting = true;
    unpainted.add(this);
  }

  /** Notes a call. It runs a thousand times a frame, so the arguments come one by one. */
  note(action, count, a, b, c, d, e, f, g, h, i) {
    if (this.size + 12 > this.numbers.length) {
      const before = this.numbers;
      (this.numbers = new Float64Array(2 * before.length)).set(before);
    }
    this.numbers[this.size++] = action;
    this.numbers[this.size++] = count > 9 ? 9 : count;
    if (count > 0) this.put(a);
    if (count > 1) this.put(b);
    if (count > 2) this.put(c);
    if (count > 3) this.put(d);
    if (count > 4) this.put(e);
    if (count > 5) this.put(f);
    if (count > 6) this.put(g);
    if (count > 7) this.put(h);
    if (count > 8) this.put(i);
    if (this.size > MAX_NOTES - 12) this.paint();
  }

  put(value) {
    if (typeof value === "number") this.numbers[this.size++] = value;
    else (this.numbers[this.size++] = NOT_A_NUMBER), this.things.push(value);
  }

  /** Brings the pixels up to date. The rest of this frame is painted as it comes. */
  paint() {
    if (!this.isNoting) return;
    this.isNoting = false;
    const start = this.latestSafeStart();
    for (let open = this.depth; open > 0; open--) native.restore.call(this.pen);
    this.texts = [];
    this.replay(this.pen, start);
    this.forget();
    this.frame = clock.frame;
  }

  latestSafeStart() {
    if (this.frames > FEW_FRAMES && this.coversAll(this.last)) return this.last;
    if (this.frames <= FEW_FRAMES * FADING_FRAMES) return this.first;
    const earlier = this.starts[this.frames % FADING_FRAMES];
    return !this.starts.some((each) => each.usesOldPath) && this.coversAll(earlier) ? earlier : this.first;
  }

  replay(pen, { at, thing, state }) {
    const { numbers, things, size } = this;
    let [done, toldAt] = [0, real.now()];
    native.setTransform.call(pen, state[0]);
    native.setLineDash.call(pen, state[1]);
    styles.forEach(({ get, set }, i) => get.call(pen) === state[2][i] || set.call(pen, state[2][i]));
    while (at < size) {
      const isLast = at >= this.last.at;
      const action = actions[numbers[at++]];
      const given = [];
      for (let count = numbers[at++]; count > 0; count--) {
        const value = numbers[at++];
        given.push(value === NOT_A_NUMBER ? things[thing++] : value);
      }
      action.apply(pen, given);
      if (++done % 256 === 0 && real.now() - toldAt > TELL_EVERY_MS) tell("painting"), (toldAt = real.now());
      if (isLast && pen === this.pen && isText(action)) this.seeText(given);
    }
  }

  /** Whether nothing that was on the canvas shows through the frames from `start` on. */
  coversAll(start) {
    const { width, height } = this.canvas;
    if (start.usesOldPath || width < 3 || height < 3) return false;
    try {
      const [black, white] = ["#000", "#fff"].map((colour) => {
        const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
        describePen("fillStyle").set.call(pen, colour);
        native.fillRect.call(pen, 0, 0, width, height);
        this.replay(pen, start);
        // The edge is left out, as a scaled background often covers only part of those pixels.
        return new Uint32Array(native.getImageData.call(pen, 1, 1, width - 2, height - 2).data.buffer);
      });
      for (let i = 0; i < black.length; i++) if (black[i] !== white[i]) return false;
      return true;
    } catch {
      return false; // A picture from another site has made it unreadable.
    }
  }

  seeText([text, x, y]) {
    if (this.textFrame !== clock.frame) this.texts = [];
    this.textFrame = clock.frame;
    if (this.texts.length >= MAX_DRAWN_TEXTS || !this.canvas.isConnected) return;
    const box = native.measureText.call(this.pen, text);
    const middle = {
      x: Number(x) + (box.actualBoundingBoxRight - box.actualBoundingBoxLeft) / 2,
      y: Number(y) + (box.actualBoundingBoxDescent - box.actualBoundingBoxAscent) / 2,
    };
    const place = native.getTransform.call(this.pen).transformPoint(middle);
    if (this.pen.globalAlpha > 0) this.texts.push({ text: String(text), x: place.x, y: place.y });
  }
}

const MAX_DRAWN_TEXTS = 200;
const isText = (action) => action === native.fillText || action === native.strokeText;

/** Whether a call on this context can go straight into the notes of `lastSheet`. */
function hasRoom(pen) {
  const sheet = lastSheet;
  return sheet.pen === pen && sheet.frame === clock.frame && sheet.isNoting && sheet.size + 24 < sheet.numbers.length;
}

/** Opens a note on `lastSheet`, and gives the place of its first argument. */
function startNote(action, count) {
  const { numbers, size } = lastSheet;
  numbers[size] = action;
  numbers[size + 1] = count;
  lastSheet.size = size + 2 + count;
  return size + 2;
}

function sheetOf(pen) {
  let sheet = lastSheet;
  if (sheet.pen !== pen) {
    if (!(sheet = sheets.get(pen))) sheets.set(pen, (sheet = new Sheet(pen))).set(pen.canvas, sheet);
    lastSheet = sheet;
  }
  if (sheet.frame !== clock.frame) sheet.beginFrame();
  return sheet;
}

/** Brings a canvas's pixels up to date. Anything else is left alone. */
function paintCanvas(canvas) {
  if (!(canvas instanceof HTMLCanvasElement)) return;
  sheets.get(canvas)?.paint();
  paintWebGL(canvas);
}

function beforePictureChanges(picture) {
  const readers = readersOf.get(picture);
  readersOf.delete(picture);
  if (readers) for (const sheet of readers) sheet.paint();
}

/** Whether a picture will stay as it is until `beforePictureChanges` is called for it. */
function canWait(sheet, picture) {
  const isSteady =
    picture instanceof HTMLImageElement
      ? picture.complete && picture.naturalWidth > 0
      : (picture instanceof ImageBitmap || sheets.has(picture)) && picture.width * picture.height > 0;
  if (!isSteady || picture === sheet.pen.canvas) return false;
  if (sheets.has(picture)) sheets.get(picture).isRead = true;
  if (!readersOf.get(picture)?.add(sheet)) readersOf.set(picture, new Set([sheet]));
  return true;
}

const isRadius = (radius) => (typeof radius === "number" ? radius >= 0 : !radius?.some?.((each) => each < 0));

/** Whether the browser would take these arguments, and they will mean the same later. */
function canPutOff(sheet, name, count, a, c, d, e) {
  switch (name) {
    case "beginPath":
      return (sheet.last.hasPath = true);
    case "fill":
    case "stroke":
    case "clip":
      if (a instanceof Path2D) return true;
      sheet.last.usesOldPath ||= !sheet.last.hasPath;
      return a === undefined ? count === 0 : a === "evenodd" || a === "nonzero";
    case "arc":
      return !(c < 0);
    case "ellipse":
      return !(c < 0 || d < 0);
    case "arcTo":
    case "roundRect":
      return isRadius(e);
    case "drawImage":
      return (count === 3 || count === 5 || count === 9) && canWait(sheet, a);
    default:
      return name !== "putImageData";
  }
}

const PATHS = "beginPath closePath moveTo lineTo rect roundRect arc arcTo ellipse quadraticCurveTo bezierCurveTo clip";
const PAINTS = "fill stroke fillRect strokeRect clearRect fillText strokeText drawImage putImageData";
const STATES = "save restore translate scale rotate transform setTransform resetTransform setLineDash";

for (const name of Object.keys(native).filter((each) => `${PATHS} ${PAINTS}`.split(" ").includes(each))) {
  const method = native[name];
  const [action, paints, needs] = [actions.push(method) - 1, PAINTS.split(" ").includes(name), method.length];
  Pen[name] = function (a, b, c, d, e, f, g, h, i) {
    const sheet = sheetOf(this);
    const count = arguments.length;
    if (name === "drawImage") paintCanvas(a);
    else if (name === "clip" && sheet.depth === 0) sheet.paint(), (sheet.isClipped = true);
    if (paints && sheet.isRead) (sheet.isRead = false), beforePictureChanges(sheet.canvas);
    if (sheet.isNoting) {
      if (count >= needs && canPutOff(sheet, name, count, a, c, d, e)) {
        const first = typeof a === "object" && a instanceof Path2D ? new Path2D(a) : a;
        return sheet.note(action, count, first, b, c, d, e, f, g, h, i);
      }
      sheet.paint();
    }
    method.apply(this, arguments);
    if (isText(method)) sheet.seeText([a, b, c]);
    else if (paints && sheet.textFrame !== clock.frame) sheet.texts.length = 0;
  };
}

for (const name of STATES.split(" ")) {
  const method = native[name];
  const [action, deeper] = [actions.push(method) - 1, { save: 1, restore: -1 }[name] ?? 0];
  Pen[name] = function (a, b, c, d, e, f) {
    const sheet = sheetOf(this);
    if (deeper < 0 && sheet.depth > 0) sheet.late = 0;
    else if (deeper > 0) sheet.setLateStyles();
    method.apply(this, arguments);
    if (deeper) sheet.depth = Math.max(0, sheet.depth + deeper);
    if (sheet.isNoting) sheet.note(action, arguments.length, a, b, c, d, e, f);
  };
}

styles.forEach(({ get, set }, style) => {
  const action = actions.push(set) - 1;
  Object.defineProperty(Pen, styleNames[style], {
    get() {
      sheets.get(this)?.setLateStyles();
      return get.call(this);
    },
    set(value) {
      const sheet = sheetOf(this);
      sheet.unknown |= 1 << style;
      if (!sheet.isNoting) return set.call(this, value);
      sheet.late |= 1 << style;
      sheet.lateStyles[style] = value;
      if (!hasRoom(this)) return sheet.note(action, 1, value);
      sheet.numbers[startNote(action, 1)] = NOT_A_NUMBER;
      sheet.things.push(value);
    },
  });
});
beforeCalls(Pen, ["measureText"], (pen) => sheets.get(pen)?.setLateStyles());

function resetCanvas(canvas) {
  beforePictureChanges(canvas);
  sheets.get(canvas)?.reset();
}

beforeCalls(Pen, ["reset"], (pen) => resetCanvas(pen.canvas));
beforeChanges(HTMLCanvasElement.prototype, ["width", "height"], resetCanvas);
beforeCalls(HTMLCanvasElement.prototype, ["setAttribute"], (canvas, [name]) => {
  if (name === "width" || name === "height") resetCanvas(canvas);
});
beforeChanges(HTMLImageElement.prototype, ["src"], beforePictureChanges);
beforeCalls(ImageBitmap.prototype, ["close"], beforePictureChanges);

const paintGiven = (_, given) => given.forEach(paintCanvas);
beforeCalls(Pen, ["getImageData", "isPointInPath", "isPointInStroke"], (pen) => paintCanvas(pen.canvas));
beforeCalls(Pen, ["createPattern"], paintGiven);
beforeCalls(OffscreenCanvasRenderingContext2D.prototype, ["drawImage", "createPattern"], paintGiven);
beforeCalls(HTMLCanvasElement.prototype, ["toDataURL", "toBlob"], paintCanvas);
beforeCalls(window, ["createImageBitmap"], paintGiven);

/** Paints all that has been put off, on every canvas. */
function paintAll() {
  for (const sheet of [...unpainted]) sheet.paint();
  for (const canvas of document.querySelectorAll("canvas")) paintWebGL(canvas);
}

/** The text that was drawn in the last frame, each with its middle in the page's pixels. */
function drawnTexts() {
  return [...document.querySelectorAll("canvas")].flatMap((canvas) => {
    const [sheet, box] = [sheets.get(canvas), canvas.getBoundingClientRect()];
    sheet?.paint();
    return (sheet && box.width ? sheet.texts : [])
      .filter(({ x, y }) => x >= 0 && y >= 0 && x <= canvas.width && y <= canvas.height)
      .map(({ text, x, y }) => ({
        text,
        canvas,
        x: box.x + (x * box.width) / canvas.width,
        y: box.y + (y * box.height) / canvas.height,
      }));
  });
}
