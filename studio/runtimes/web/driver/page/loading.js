// Holds the clock while files load, so that they arrive in the same frame of every run.

const PATIENCE_MS = 4000; // For loads that never end, such as a stream. It is spent only once.

const loads = new Set();
let patience = PATIENCE_MS;

const pause = (ms) => new real.Promise((resolve) => real.timeout(resolve, ms));

function beginLoad() {
  const load = {};
  loads.add(load);
  return () => loads.delete(load);
}

async function loadsEnded() {
  while (loads.size && patience > 0) {
    const before = real.now();
    await pause(2);
    patience -= Math.min(real.now() - before, 20); // A busy machine does not use it up.
  }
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
  if (this.readyState !== this.DONE) this.addEventListener("loadend", beginLoad(), { once: true });
};

const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
Object.defineProperty(HTMLImageElement.prototype, "src", {
  ...imageSource,
  set(address) {
    imageSource.set.call(this, address);
    if (this.loading === "lazy") return;
    const end = beginLoad();
    for (const type of ["load", "error"]) this.addEventListener(type, end, { once: true });
  },
});

// Going to another page is a load too. It ends with this page, or with `stay` if it is refused.
const leaving = {};
const stay = () => loads.delete(leaving);

window.navigation?.addEventListener("navigate", ({ destination, downloadRequest }) => {
  if (destination.sameDocument || downloadRequest !== null || window !== gameWindow) return;
  tell("leaving", destination.url);
  if (destination.url.startsWith(`${location.origin}/`)) loads.add(leaving);
  else stay();
});
