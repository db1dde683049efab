// Finds the game's file behind an address. The files seem to lie around the page, as in the zip.
// This file, requests.js, modules.js and workers.js are one function, which runs in the page and in
// each worker. It is given `site`, `contentOf(path)`, `textOf(path)` and `baseOf()`.

const files = new Map(site.files.map((file) => [file.path, file]));
const start = new URL(site.address);
const createUrl = URL.createObjectURL.bind(URL);

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// Each real folder that stands for one of the game, the page's own first.
const folders = site.page.split("/").map((_, up, names) => ({
  real: new URL(`./${"../".repeat(up)}`, start),
  inGame: names.slice(0, -1 - up).map((name) => `${name}/`).join(""),
}));
folders.push({ real: new URL("/", start), inGame: "" });

/** Gives the path in the game that an address means, be there such a file or not. Or else null. */
function pathOf(address, base = baseOf()) {
  let url;
  try {
    url = new URL(address, base);
  } catch {
    return null;
  }
  if (url.protocol !== start.protocol || url.host !== start.host) return null;
  if (url.pathname === start.pathname) return site.page;
  const name = decoded(url.pathname);
  const paths = folders
    .map(({ real, inGame }) => [decoded(real.pathname), inGame])
    .filter(([real]) => name.startsWith(real))
    .map(([real, inGame]) => inGame + name.slice(real.length));
  return paths.find((path) => files.has(path)) ?? paths[0] ?? null;
}

/** Gives the address at which a file seems to lie. */
function addressOf(path) {
  const { real, inGame } = folders.find((folder) => path.startsWith(folder.inGame));
  return real.href + path.slice(inGame.length).split("/").map(encodeURIComponent).join("/");
}

function remembered(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

const isScript = (path) => files.get(path).type === "text/javascript";
const named = (path) => `\n//# sourceURL=${addressOf(path)}`;
const blobOf = remembered((path) => new Blob([contentOf(path)], { type: files.get(path).type }));
const urlOf = remembered((path) => createUrl(blobOf(path)));
const scriptUrlOf = remembered((path) =>
  createUrl(new Blob([blobOf(path), named(path)], { type: `text/javascript;charset=${site.encoding}` })),
);

/** From a disk, an address that starts with "//" would mean a shared folder. */
const withScheme = (address) => (/^\s*\/\//.test(address) ? `https:${String(address).trim()}` : address);

/** The export reads this sentence when it tries the page. */
const noteMissing = (path) => console.error(`The game has no file ${path || "./"}`);

/** Replaces a method with one that is given the original, bound, and then the arguments. */
function wrap(owner, name, replacement) {
  const original = owner?.[name];
  if (!original) return;
  owner[name] = function (...given) {
    return replacement.call(this, original.bind(this), ...given);
  };
}

/** Has `change` alter the arguments of a constructor. */
function wrapConstructor(name, change) {
  if (!self[name]) return;
  self[name] = new Proxy(self[name], { construct: (Real, given, kind) => Reflect.construct(Real, change(...given), kind) });
}
