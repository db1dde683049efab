// Reads the game's own files.

// A check that imports the game's modules runs in an empty page at another address.
const isInCheck = globalThis.document && !document.getElementById("stage") && import.meta.url.includes("kit/files.js");
const folder = isInCheck ? import.meta.url.replace(/kit\/files\.js.*/, "") : "";

export async function fetchFile(path) {
  const response = await fetch(folder + path, { cache: "no-cache" });
  // A dev server answers for a missing file with the page.
  if (!response.ok || response.headers.get("content-type")?.includes("text/html")) throw new Error("the file is missing");
  return response;
}

export async function fetchText(path) {
  const bytes = new Uint8Array(await (await fetchFile(path)).arrayBuffer());
  const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0]];
  return new TextDecoder(encoding).decode(bytes);
}

export const fetchJson = async (path) => JSON.parse(await fetchText(path));

/** Returns a handler that reports a file as unusable. The game goes on without it. */
export const reportUnused = (path) => (error) => console.error(`${path} was not used: ${error.message}`);
