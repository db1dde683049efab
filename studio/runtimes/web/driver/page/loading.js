// Holds the clock while files load, so that they arrive in the same frame of every run.

const LOAD_PATIENCE_MS = 4000; // For a load that never ends, such as a stream.
const ANSWER_PATIENCE_MS = 500; // For a worker, which need not answer at all.
const ALL_PATIENCE_MS = 8000; // Once so much has been spent in vain, nothing is waited for.

const loads = new Set();
let waitedInVain = 0;

const pause = (ms) => new real.Promise((resolve) => real.timeout(resolve, ms));

function beginLoad(patience = LOAD_PATIENCE_MS, giveUp = nothing) {
  const load = { patience, waited: 0, giveUp };
  if (waitedInVain < ALL_PATIENCE_MS) loads.add(load);
  return () => loads.delete(load);
}

async function loadsEnded() {
  while (loads.size) {
    const before = real.now();
    await pause(1);
    const waited = Math.min(real.now() - before, 10); // A busy machine does not use it up.
    for (const load of loads) {
      if ((load.waited += waited) < load.patience) continue;
      loads.delete(load);
      waitedInVain += load.patience;
      load.giveUp();
    }
  }
}

function loadUntil(target, types, ...rest) {
  const end = beginLoad(...rest);
  for (const type of types) target.addEventListener(type, end, { once: true, capture: true });
}

function watchPromises(owner, ...names) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...given) {
      const promise = original.apply(this, given);
      const [origin, end] = [new Error(), beginLoad()];
      // With an error callback, the browser counts a failed decoding as handled.
      if (name === "decodeAudioData" && given[2]) return promise.then(end, end), promise;
      return promise.finally(end).catch((reason) => rethrow(reason, origin));
    };
  }
}

watchPromises(window, "fetch", "createImageBitmap");
watchPromises(Response.prototype, "json", "text", "blob", "arrayBuffer");
watchPromises(Blob.prototype, "text", "arrayBuffer");
watchPromises(HTMLImageElement.prototype, "decode");
watchPromises(BaseAudioContext.prototype, "decodeAudioData");
watchPromises(Element.prototype, "requestPointerLock", "requestFullscreen");
watchPromises(FontFace.prototype, "load");
watchPromises(WebAssembly, "compile", "instantiate", "compileStreaming", "instantiateStreaming");

const sendRequest = XMLHttpRequest.prototype.send;
XMLHttpRequest.prototype.send = function (...given) {
  sendRequest.apply(this, given);
  if (this.readyState !== this.DONE) loadUntil(this, ["loadend"]);
};

beforeChanges(HTMLImageElement.prototype, ["src"], (image) => {
  if (image.loading !== "lazy") loadUntil(image, ["load", "error"]);
});

const watchMedia = (media) => {
  silenceIfAac(media);
  if (media.preload !== "none") loadUntil(media, ["canplaythrough", "error"], ANSWER_PATIENCE_MS);
};
beforeChanges(HTMLMediaElement.prototype, ["src"], watchMedia);
window.Audio = new Proxy(Audio, {
  construct(RealAudio, given, kind) {
    const audio = Reflect.construct(RealAudio, given, kind);
    if (given[0]) watchMedia(audio);
    return audio;
  },
});

// A game that is one file has no server to see its scripts coming, so it tells of them.
real.listen("playpen-load", ({ detail }) => {
  const end = beginLoad();
  real.Promise.resolve(detail).then(end, end);
});

const silentWorkers = new WeakSet();
beforeCalls(Worker.prototype, ["postMessage"], (worker) => {
  if (silentWorkers.has(worker)) return;
  loadUntil(worker, ["message", "error"], ANSWER_PATIENCE_MS, () => silentWorkers.add(worker));
});

for (const [owner, name, ends] of [
  [IDBFactory.prototype, "open", ["success", "error", "blocked"]],
  [IDBDatabase.prototype, "transaction", ["complete", "abort"]],
]) {
  const original = owner[name];
  owner[name] = function (...given) {
    const request = original.apply(this, given);
    loadUntil(request, ends);
    return request;
  };
}

// Going to another page is a load too. It ends with this page, or with `stay` if it is refused.
let stay = nothing;

window.navigation?.addEventListener("navigate", ({ destination, downloadRequest }) => {
  if (destination.sameDocument || downloadRequest !== null || window !== gameWindow) return;
  tell("leaving", [destination.url, readDate()]);
  stay();
  if (destination.url.startsWith(`${location.origin}/`)) stay = beginLoad();
});
