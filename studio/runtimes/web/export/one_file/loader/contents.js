// Takes the game's files out of the page. This file and those after it run only there.

const site = JSON.parse(document.querySelector("script[type='application/json']").text);
const holders = document.querySelectorAll("script[type='application/octet-stream']");
const encoded = new Map(site.files.map(({ path }, index) => [path, holders[index].text]));
document.head.replaceChildren(); // The game must find only its own elements.

function contentOf(path) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(encoded.get(path));
  const text = atob(encoded.get(path));
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** Decodes a file by its byte order mark, or else in this encoding. */
function textOf(path, encoding = "utf-8") {
  const bytes = contentOf(path);
  return new TextDecoder({ 0xefbb: "utf-8", 0xfffe: "utf-16le", 0xfeff: "utf-16be" }[bytes[0] * 256 + bytes[1]] ?? encoding).decode(bytes);
}

const inert = new DOMParser().parseFromString(textOf(site.page), "text/html");

function declaredEncoding() {
  const meta = inert.querySelector("meta[charset], meta[http-equiv='content-type' i]");
  try {
    const { encoding } = new TextDecoder(meta.getAttribute("charset") ?? /charset=([\w-]+)/i.exec(meta.content)[1]);
    return encoding.startsWith("utf-16") ? "utf-8" : encoding;
  } catch {
    return "utf-8";
  }
}

site.encoding = declaredEncoding();
site.address = location.href;
site.base = new URL(inert.querySelector("base[href]")?.getAttribute("href") ?? "", location.href).href;
site.importMap = { imports: {}, scopes: {} };
for (const { text } of inert.querySelectorAll("script[type='importmap' i]")) {
  try {
    const given = JSON.parse(text);
    for (const part of ["imports", "scopes"]) site.importMap[part] = { ...given[part], ...site.importMap[part] };
  } catch (error) {
    reportError(error);
  }
}

const writeUnchanged = document.write.bind(document);
let isWritten = false;
const baseOf = () => (isWritten ? document.baseURI : site.base);
const loader = install(site, contentOf, textOf, baseOf);
const { files, pathOf, addressOf, remembered, wrap, wrapConstructor } = loader;
