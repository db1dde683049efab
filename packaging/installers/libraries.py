"""Removes from the libraries what the studio never loads: lexers, fonts and debugging data."""

import re
import runpy
from collections.abc import Collection
from pathlib import Path

from installers.plan import put, remove, run

_OTHER_MODULE = re.compile(r"(?<=pygments\.lexers\.)\w+|\b_\w+_builtins")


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


def strip_debugging_data(site: Path) -> None:
    """Strip Linux's compiled modules.

    A wheel with a `.libs` folder is left alone: patchelf has changed it, and strip can break that.
    """
    packages = (each for each in site.iterdir() if not (site / f"{each.name}.libs").exists())
    modules = (path for each in packages for path in each.rglob("*.so"))
    if unstripped := [path for path in modules if b".debug_info\0" in path.read_bytes()]:
        run("strip", "--strip-debug", *unstripped)
