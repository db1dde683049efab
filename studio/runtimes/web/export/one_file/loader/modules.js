// Resolves imports. The export has put a key of its own in place of each static import's address,
// and has turned `import()` and `import.meta` into calls of `__onePage`.

const isAddress = (specifier) => /^(\.{0,2}\/|[a-z][a-z\d+.-]*:)/i.test(specifier);
const baseFor = (path) => (path === site.page ? (site.base ?? baseOf()) : addressOf(path));

/** Resolves a specifier as a browser does with the game's own import map. */
function resolveImport(specifier, from) {
  const base = baseFor(from);
  const absolute = (address, against = site.base) => new URL(withScheme(address), against).href;
  const wanted = isAddress(specifier) ? absolute(specifier, base) : specifier;
  const longestFirst = (table) => Object.entries(table ?? {}).sort(([a], [b]) => b.length - a.length);
  const covers = (key, text) => key === text || (key.endsWith("/") && text.startsWith(key));
  const scopes = longestFirst(site.importMap.scopes).filter(([scope]) => covers(absolute(scope), base));
  for (const table of [...scopes.map(([, each]) => each), site.importMap.imports]) {
    for (const [name, target] of longestFirst(table)) {
      const key = isAddress(name) ? absolute(name) : name;
      if (covers(key, wanted)) return absolute(target) + wanted.slice(key.length);
    }
  }
  if (isAddress(specifier)) return wanted;
  throw new TypeError(`Failed to resolve module specifier "${specifier}" in ${from}`);
}

const dataUrlOf = (text, type = "text/javascript") => `data:${type};charset=utf-8,${encodeURIComponent(text)}`;
const linking = new Set();

/** Makes a module for a worker or a worklet. These have no import map, so each key is replaced. */
function linked(path, urlOfImport) {
  if (linking.has(path)) throw new TypeError(`${path} imports itself through other modules, which a worker in one file cannot do.`);
  linking.add(path);
  try {
    let text = textOf(path).replace(/^#!/, "//");
    for (const [key, specifier] of files.get(path).imports) {
      const address = resolveImport(specifier, path);
      const target = pathOf(address);
      text = text.replaceAll(`"${key}"`, () => JSON.stringify(files.has(target) ? urlOfImport(target) : address));
    }
    return text + named(path);
  } finally {
    linking.delete(path);
  }
}

const linkedUrlOf = remembered((path) =>
  isScript(path) ? createUrl(new Blob([linked(path, linkedUrlOf)], { type: "text/javascript" })) : urlOf(path),
);

/** Gives the address from which a module really loads. */
function moduleUrl(address) {
  const path = pathOf(address);
  if (!files.has(path)) return address;
  return !self.document ? linkedUrlOf(path) : isScript(path) ? scriptUrlOf(path) : urlOf(path);
}

/** Tells the studio's play-test of a load that it cannot see, so that its clock waits. */
function announce(promise) {
  self.dispatchEvent(new CustomEvent("playpen-load", { detail: promise }));
  return promise;
}

// Some browsers would refuse this whole script for an import with two arguments.
const importWith = (url, options) => new Function("url", "options", "return import(url, options)")(url, options);

const onePage = {
  importer: (from) => async (specifier, options) => {
    const url = moduleUrl(resolveImport(String(specifier), from));
    return announce(options ? importWith(url, options) : import(url));
  },
  meta: remembered((from) => ({ url: baseFor(from), resolve: (specifier) => resolveImport(String(specifier), from) })),
};
Object.defineProperty(self, "__onePage", { value: onePage });
