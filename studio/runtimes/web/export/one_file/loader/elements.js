// Catches each way in which a script gives the page an address, some HTML or some CSS.

function descriptorOf(owner, name) {
  return Object.getOwnPropertyDescriptor(owner, name) ?? descriptorOf(Object.getPrototypeOf(owner), name);
}

/** Has `change` alter each text that is put in a property, and `restore` each that is read. */
function wrapProperty(owner, name, change, restore = (value) => value) {
  const { get, set } = descriptorOf(owner, name);
  Object.defineProperty(owner, name, {
    configurable: true,
    enumerable: true,
    get() {
      return restore(get.call(this));
    },
    set(value) {
      set.call(this, value === null || value === undefined ? value : change(String(value), this));
    },
  });
}

function inElement(element, name, value) {
  const after = inAttribute(element.localName.toLowerCase(), name, value);
  if (element.localName === "script" && after !== value) {
    loader.announce(new Promise((resolve) => ["load", "error"].forEach((type) => element.addEventListener(type, resolve))));
  }
  return after;
}

const PROPERTIES = {
  src: "Image Script Media Source Track Embed Input IFrame",
  srcset: "Image Source",
  href: "Link",
  poster: "Video",
  data: "Object",
};
for (const [name, kinds] of Object.entries(PROPERTIES)) {
  for (const kind of kinds.split(" ")) {
    const change = (value, element) => inElement(element, name, value);
    wrapProperty(self[`HTML${kind}Element`].prototype, name, change, (url) => givenAs.get(url)?.href ?? url);
  }
}

// Code also puts an address in a link only to take it apart, so a link changes when it is clicked.
addEventListener(
  "click",
  (event) => {
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement && each.href);
    if (link) link.href = inAddress(link.getAttribute("href"));
  },
  true,
);

const isDrawn = (element) => element instanceof HTMLElement || element instanceof SVGElement;
wrap(Element.prototype, "setAttribute", function (set, name, value) {
  return set(name, isDrawn(this) ? inElement(this, String(name).toLowerCase(), String(value)) : value);
});
wrap(Element.prototype, "setAttributeNS", function (set, space, name, value) {
  return set(space, name, isDrawn(this) ? inElement(this, String(name), String(value)) : value);
});
wrap(Element.prototype, "getAttribute", (get, name) => {
  const value = get(name);
  return givenAs.get(value)?.address ?? value;
});
wrapConstructor("Audio", (...given) => given.map((address) => address && inAddress(String(address))));
wrapConstructor("FontFace", (family, source, ...rest) => [family, typeof source === "string" ? inCss(source) : source, ...rest]);

const inContent = (text, element) => (element.localName === "style" ? inCss(text) : HOLDS_TEXT.test(element.localName) ? text : inMarkup(text));
wrapProperty(Element.prototype, "innerHTML", inContent);
wrapProperty(ShadowRoot.prototype, "innerHTML", inMarkup);
wrapProperty(Element.prototype, "outerHTML", inMarkup);
wrap(Element.prototype, "insertAdjacentHTML", (insert, where, text) => insert(where, inMarkup(String(text))));
wrap(Range.prototype, "createContextualFragment", (create, text) => create(inMarkup(String(text))));
wrap(DOMParser.prototype, "parseFromString", (parse, text, type) => parse(type === "text/html" ? inMarkup(String(text)) : text, type));
for (const name of ["write", "writeln"]) wrap(Document.prototype, name, (write, ...texts) => write(inMarkup(texts.join(""))));

function inStylePart(part) {
  if (part instanceof Text) part.data = inCss(part.data);
  return typeof part === "string" ? inCss(part) : part;
}
for (const name of ["textContent", "innerText"]) wrapProperty(HTMLStyleElement.prototype, name, (text) => inCss(text));
for (const name of ["append", "appendChild", "prepend", "insertBefore", "replaceChildren"]) {
  wrap(HTMLStyleElement.prototype, name, (add, ...parts) => add(...parts.map(inStylePart)));
}
for (const name of ["insertRule", "replace", "replaceSync"]) {
  wrap(CSSStyleSheet.prototype, name, (add, text, ...rest) => add(inCss(String(text)), ...rest));
}

// The properties of a style are not on its prototype, so a stand-in has to catch them.
const inValue = (value) => (typeof value === "string" && /url\(/i.test(value) ? inCss(value) : value);
const standIns = new WeakMap();
const styleTraps = {
  set: (style, name, value) => Reflect.set(style, name, inValue(value)),
  get: (style, name) => (typeof style[name] === "function" && name !== "constructor" ? (...given) => style[name](...given.map(inValue)) : style[name]),
};
const standInFor = (style) => standIns.get(style) ?? standIns.set(style, new Proxy(style, styleTraps)).get(style);
for (const { prototype } of [HTMLElement, SVGElement, CSSStyleRule]) wrapProperty(prototype, "style", inValue, standInFor);
