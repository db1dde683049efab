// Decodes one file at a time. A file is only ever data here: an SVG in an <img> runs no script and
// loads nothing. Each job answers with one console message: its number, then its result.
let pieces = [];
let sound = null;

function take(base64) {
  pieces.push(Uint8Array.fromBase64(base64));
}

async function run(job, work, type, ...rest) {
  const blob = new Blob(pieces, { type });
  pieces = [];
  let result = "";
  try {
    result = await work(blob, ...rest);
  } catch {}
  console.info(`${job} ${result}`);
}

function drawn(width, height, draw) {
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  pen.fillStyle = "white";
  draw(pen);
  return new Uint8Array(pen.getImageData(0, 0, width, height).data.buffer).toBase64();
}

async function picture(blob, width, height) {
  const image = new Image();
  try {
    await new Promise((onload, onerror) =>
      Object.assign(image, { onload, onerror, src: URL.createObjectURL(blob) }),
    );
    const [wide, high] = [image.naturalWidth || width, image.naturalHeight || height];
    const fit = Math.min(width / wide, height / high);
    const isPixelArt = fit >= 1 && blob.type !== "image/svg+xml";
    const [w, h] = [wide, high].map((side) => Math.ceil(side * (isPixelArt ? Math.floor(fit) : fit)));
    return drawn(width, height, (pen) => {
      pen.imageSmoothingEnabled = !isPixelArt;
      pen.imageSmoothingQuality = "medium";
      pen.drawImage(image, (width - w) >> 1, (height - h) >> 1, w, h);
    });
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

async function font(blob, width, height) {
  const face = await new FontFace("sample", await blob.arrayBuffer()).load();
  document.fonts.clear();
  document.fonts.add(face);
  return drawn(width, height, (pen) => {
    pen.textAlign = "center";
    pen.font = `${height * 0.45}px sample`;
    pen.fillText("Aa Gg", width / 2, height * 0.52, width);
    pen.font = `${height * 0.2}px sample`;
    pen.fillText("Score 1230", width / 2, height * 0.88, width);
  });
}

async function wave(blob, width, height) {
  const decoded = await new OfflineAudioContext(1, 1, 22050).decodeAudioData(await blob.arrayBuffer());
  const samples = decoded.getChannelData(0);
  const bars = new Float32Array(28);
  samples.forEach((sample, at) => {
    const bar = Math.floor((at * bars.length) / samples.length);
    bars[bar] = Math.max(bars[bar], Math.abs(sample));
  });
  const [loudest, step] = [Math.max(...bars, 0.01), width / bars.length];
  return drawn(width, height, (pen) =>
    bars.forEach((peak, bar) => {
      const tall = Math.max(2, (peak / loudest) * height * 0.7);
      pen.fillRect((bar + 0.25) * step, (height - tall) / 2, step / 2, tall);
    }),
  );
}

async function play(blob) {
  hush();
  const mine = (sound = new Audio(URL.createObjectURL(blob)));
  try {
    await new Promise((resolve, reject) => {
      Object.assign(mine, { onpause: resolve, onerror: reject });
      mine.play().catch(reject);
    });
    return "played";
  } finally {
    URL.revokeObjectURL(mine.src);
  }
}

function hush() {
  sound?.pause();
}
