// Points the addresses in HTML and CSS at the game's files. One that names no file stays as it is.

const ADDRESSES = {
  src: "img script audio video source track embed input iframe",
  srcset: "img source",
  href: "link image use feImage",
  "xlink:href": "image use feImage",
  poster: "video",
  data: "object",
  background: "body table td",
};
const takesAddress = new Set(Object.entries(ADDRESSES).flatMap(([name, tags]) => tags.split(" ").map((tag) => `${tag} ${name}`.toLowerCase())));

const CSS_PART = /\/\*[^]*?\*\/|(url\(\s*|@import\s*(?=["']))(?:"([^"\n]*)"|'([^'\n]*)'|((?:\\.|[^\s"')])+))|"[^"\n]*"|'[^'\n]*'/gi;
const TAG = /<!-{2}[^]*?(?:-{2}>|$)|<([a-z][^\s/>]*)((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)(?:>|$)/gi;
const ATTRIBUTE = /([^\s/=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))/g;
const HOLDS_TEXT = /^(script|style|textarea|title|xmp|noscript)$/;

const givenAs = new Map(); // For each address that was put in, the game's own.
const importing = new Set();

const styleUrlOf = remembered((path) => {
  importing.add(path);
  const text = inCss(textOf(path, site.encoding), addressOf(path));
  importing.delete(path);
  return loader.createUrl(new Blob([text], { type: "text/css;charset=utf-8" }));
});

function inAddress(address, base = baseOf(), tag = "") {
  if (/^\s*(#|\?|$|data:|blob:)/i.test(address)) return address;
  const path = pathOf(address, base);
  if (!files.has(path)) return loader.withScheme(address);
  const { href, search, hash } = new URL(address, base);
  if (path === site.page) return location.pathname + search + hash;
  const { type } = files.get(path);
  const isScript = tag === "script" || (tag === "link" && type === "text/javascript");
  if (importing.has(path)) return "data:text/css,";
  const url = (isScript ? loader.scriptUrlOf(path) : type === "text/css" ? styleUrlOf(path) : loader.urlOf(path)) + hash;
  givenAs.set(url, { href, address });
  return url;
}

function inCss(text, base = baseOf()) {
  return text.replace(CSS_PART, (whole, opening, ...rest) => {
    if (!opening) return whole;
    const address = (rest[0] ?? rest[1] ?? rest[2]).replace(/\\([^\da-f])/gi, "$1");
    const url = inAddress(address, base);
    return url === address ? whole : `${opening}"${url}"`;
  });
}

function inAttribute(tag, name, value) {
  if (name === "style") return inCss(value);
  if (!takesAddress.has(`${tag} ${name}`)) return value;
  if (name === "srcset") return value.replace(/(^\s*|,\s*)(\S*[^\s,])/g, (_, before, address) => before + inAddress(address));
  return inAddress(value, baseOf(), tag);
}

const entities = inert.createElement("textarea");
const setMarkup = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML").set;
const unescaped = (text) => (text.includes("&") ? (setMarkup.call(entities, text), entities.value) : text);

function inTag(tag, attributes) {
  // A policy would forbid the addresses that are put in, and a script's hash has changed.
  if (tag === "meta" && /content-security-policy/i.test(attributes)) return "";
  if (tag === "script" && /type\s*=\s*["']?importmap/i.test(attributes)) return ' type="text/plain"';
  const changed = attributes.replace(ATTRIBUTE, (whole, name, ...rest) => {
    const value = unescaped(rest[0] ?? rest[1] ?? rest[2]);
    const after = inAttribute(tag, name.toLowerCase(), value);
    return after === value ? whole : `${name}="${after.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
  });
  return changed.includes('="blob:') ? changed.replace(/\sintegrity(?=\s*=)/i, " data-integrity") : changed;
}

/** Changes the tags in place, so that a part of a page stays the part that it was. */
function inMarkup(text) {
  if (!/src|href|url\(|@import|poster|data\s*=|background|http-equiv|importmap/i.test(text)) return text;
  const tags = new RegExp(TAG);
  let [result, done] = ["", 0];
  for (let found; (found = tags.exec(text)); ) {
    const [whole, name, attributes] = found;
    if (!name || !whole.endsWith(">")) continue;
    const tag = name.toLowerCase();
    result += `${text.slice(done, found.index)}<${name}${inTag(tag, attributes)}>`;
    done = tags.lastIndex;
    if (!HOLDS_TEXT.test(tag)) continue;
    const closing = Object.assign(new RegExp(`</${tag}[\\s/>]`, "gi"), { lastIndex: done });
    tags.lastIndex = closing.exec(text)?.index ?? text.length;
    if (tag !== "style") continue;
    result += inCss(text.slice(done, tags.lastIndex));
    done = tags.lastIndex;
  }
  return result + text.slice(done);
}
