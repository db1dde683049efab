// Starts workers with the game's files in them. A browser starts none from a disk.

/** Runs in a new worker. Its first message brings the files, and the rest wait for the game. */
function startWorker(install) {
  let held = null;
  function release() {
    removeEventListener("message", hear);
    for (const { data, ports } of held.splice(0)) dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
  }
  function hear(event) {
    event.stopImmediatePropagation();
    if (held) return held.push(event);
    held = [];
    const { site, blobs, address, own, isModule } = event.data;
    const textOf = (path) => new FileReaderSync().readAsText(blobs.get(path));
    const loader = install(site, (path) => blobs.get(path), textOf, () => (own ? site.base : address));
    Object.defineProperty(self, "location", { value: new URL(address) });
    loader.runInWorker(address, own, isModule, release);
  }
  addEventListener("message", hear);
}

function runInWorker(address, own, isModule, release) {
  wrap(self, "importScripts", (importScripts, ...addresses) => {
    for (const each of addresses.map(withScheme)) {
      const path = pathOf(each);
      if (path !== null && !files.has(path)) noteMissing(path);
      importScripts(files.has(path) ? scriptUrlOf(path) : each);
    }
  });
  if (!isModule) return release(), self.importScripts(own ? createUrl(own) : address);
  // Messages are let in once the module has begun, as it may wait for one at its top level.
  onePage.begun = () => setTimeout(release);
  const text = own ? new FileReaderSync().readAsText(own) : linked(pathOf(address), linkedUrlOf);
  import(createUrl(new Blob(["__onePage.begun();", text], { type: "text/javascript" }))).catch(reportError);
}

// A worker that the game makes of a text also asks for files. Its address may be revoked at once.
const ownBlobs = new Map();
wrap(URL, "createObjectURL", (create, blob) => {
  const url = create(blob);
  ownBlobs.set(url, blob);
  return url;
});
wrap(URL, "revokeObjectURL", (revoke, url) => (ownBlobs.delete(String(url)), revoke(url)));

const starterUrl = createUrl(new Blob([`"use strict";(${startWorker})(${install})`], { type: "text/javascript" }));

if (self.Worker) {
  self.Worker = new Proxy(Worker, {
    construct(Real, [given, options], kind) {
      const [own, path] = [ownBlobs.get(String(given)), pathOf(given)];
      if (!own && !files.has(path)) return Reflect.construct(Real, [given, options], kind);
      const worker = Reflect.construct(Real, [starterUrl, { ...options, type: "classic" }], kind);
      const blobs = new Map([...files.keys()].map((each) => [each, blobOf(each)]));
      const address = new URL(given, baseOf()).href;
      worker.postMessage({ site, blobs, address, own, isModule: options?.type === "module" });
      return worker;
    },
  });
}

// A worklet takes no blob from a page on a disk.
const workletUrlOf = remembered((path) => {
  const meta = `{ url: ${JSON.stringify(addressOf(path))} }`;
  return dataUrlOf(linked(path, workletUrlOf).replace(/__onePage\.meta\("[^"]*"\)/g, () => `(${meta})`));
});
wrap(self.Worklet?.prototype, "addModule", async (addModule, address, ...rest) => {
  const [own, path] = [ownBlobs.get(String(address)), pathOf(address)];
  return addModule(own ? dataUrlOf(await own.text()) : files.has(path) ? workletUrlOf(path) : address, ...rest);
});

// It would only keep files for playing offline, and a page on a disk can have none.
wrap(self.ServiceWorkerContainer?.prototype, "register", () => new Promise(() => {}));

return { files, pathOf, addressOf, urlOf, scriptUrlOf, moduleUrl, resolveImport, announce, withScheme, createUrl, remembered, wrap, wrapConstructor, runInWorker };
