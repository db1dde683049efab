"""`studio art`: installs the art library, adds a zip to it, and searches it."""

import argparse
import asyncio
import sys
from pathlib import Path

from studio.art.install import install_library
from studio.art.packs import has_library, load_packs
from studio.art.search import search
from studio.base.errors import StudioError
from studio.workspace.assets.pack_import import add_pack

_MAX_RESULTS = 24


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "install":
        print(asyncio.run(install_library(_show_progress)))
    elif arguments.action == "add":
        added = asyncio.run(add_pack(Path(arguments.zip).absolute(), lambda _: None))
        print(added.text, *added.warnings, sep="\n")
    else:
        found = search(packs := load_packs(), " ".join(arguments.words), _MAX_RESULTS)
        if not found and not has_library(packs):
            raise StudioError("The art library is not installed.", "Run `studio art install`.")
        for art in found:
            print(art.id)
    return 0


def _show_progress(text: str, done: float | None) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:<60}", end="\n" if done is None else "", file=sys.stderr, flush=True)
