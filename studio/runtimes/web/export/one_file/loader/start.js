// Writes the game's own page, behind an import map that leads each import to its file.

const imports = {};
for (const { path, imports: wanted } of files.values()) {
  for (const [key, specifier] of wanted) {
    try {
      imports[key] = loader.moduleUrl(loader.resolveImport(specifier, path));
    } catch {
      // The browser names the key, if the game ever loads that module.
    }
  }
}
// A module from another site, or one that the game makes of a text, still uses the game's own map.
for (const name of Object.keys(site.importMap.imports)) {
  if (!/^[./]/.test(name)) imports[name] = loader.moduleUrl(loader.resolveImport(name, site.page));
}
document.head.append(Object.assign(document.createElement("script"), { type: "importmap", text: JSON.stringify({ imports }) }));

const gamePage = inMarkup(textOf(site.page, site.encoding));
isWritten = true;
writeUnchanged(gamePage);
