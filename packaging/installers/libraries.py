"""Removes from the libraries what the studio can do without, to keep the installers small."""

import re
import runpy
from collections.abc import Collection
from importlib import metadata
from pathlib import Path

from installers.plan import put, remove, run

_OTHER_MODULE = re.compile(r"(?<=pygments\.lexers\.)\w+|\b_\w+_builtins")
_COMPILED = (".so", ".pyd")


def prune_lexers(folder: Path, languages: Collection[str]) -> None:
    """Keep the modules that have these languages, those that they import, and so on."""
    table = runpy.run_path(str(folder / "_mapping.py"))["LEXERS"]
    modules = {name: module.rpartition(".")[2] for name, (module, *_) in table.items()}
    unused = {path.stem: path for path in folder.glob("*.py")}
    del unused["__init__"], unused["_mapping"]
    wanted = [modules[name] for name, row in table.items() if set(row[2]) & set(languages)]
    while wanted:
        if path := unused.pop(wanted.pop(), None):
            wanted += _OTHER_MODULE.findall(path.read_text("utf-8"))
    remove(*unused.values())
    # A block of code in Markdown may name any language. One that is not listed stays plain.
    kept = {name: row for name, row in table.items() if modules[name] not in unused}
    put(folder / "_mapping.py", f"LEXERS = {kept!r}\n")


def prune_fonts(folder: Path) -> None:
    remove(*set(folder.iterdir()).difference(folder.glob("phosphor-*")))


def prune_pillow(site: Path) -> None:
    """Keep what writes a GIF: its plugin, the core, and the libraries that the core names."""
    folder = site / "PIL"
    remove(*set(folder.glob("*ImagePlugin.py")) - {folder / "GifImagePlugin.py"})
    (core,) = (path for path in folder.glob("_imaging.*") if path.suffix in _COMPILED)
    unused = {path for path in folder.iterdir() if path.suffix in _COMPILED} - {core}
    unused |= {*site.glob("pillow.libs/*"), *folder.glob(".dylibs/*")}  # Linux's, and macOS's.
    wanted = [core]
    while wanted:
        content = wanted.pop().read_bytes()
        wanted += [path for path in unused if path.name.encode() in content]
        unused.difference_update(wanted)
    remove(*unused, *folder.glob("*.pyi"))


def prune_chardet(site: Path) -> None:
    """Remove its compiled modules. Each has a twin in Python, fast enough for a zip's names."""
    (package,) = metadata.distributions(name="chardet", path=[str(site)])
    remove(*(site / file for file in package.files or () if file.suffix in _COMPILED))


def strip_debugging_data(site: Path) -> None:
    """Strip Linux's compiled modules.

    A package with a `.libs` folder is left alone: patchelf has changed it, and strip can break it.
    Pillow's folder has another name, so its core is stripped, and `bundle.prove` tries the result.
    """
    packages = (each for each in site.iterdir() if not (site / f"{each.name}.libs").exists())
    modules = (path for each in packages for path in each.rglob("*.so"))
    if unstripped := [path for path in modules if b".debug_info\0" in path.read_bytes()]:
        run("strip", "--strip-debug", *unstripped)
