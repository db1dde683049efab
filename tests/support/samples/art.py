"""Small made-up pictures, zips and packages of art."""

import contextlib
import hashlib
import json
import struct
import zipfile
import zlib

from studio.art import install
from studio.art.packs import BUILT_IN
from studio.art.sources import Font, IconSet, Sources
from studio.npm.download import Pin
from tests.setup.machines import path_without, publish_node
from tests.support.servers.registry import Registry
from tests.support.servers.sites import Site


def png(width, height, colour_at, claims=None):
    """Make a PNG. `colour_at(x, y)` gives red, green and blue, or None for a transparent pixel."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def pixel(colour):
        return bytes((*colour, 255)) if colour else bytes(4)

    rows = (b"\0" + b"".join(pixel(colour_at(x, y)) for x in range(width)) for y in range(height))
    header = struct.pack(">IIBBBBB", *(claims or (width, height)), 8, 6, 0, 0, 0)
    body = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"".join(rows)))
    return b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b"")


def sheet(columns, rows, side, colour=(255, 0, 0)):
    """Make a sprite sheet of squares, each two pixels inside its frame."""

    def colour_at(x, y):
        return colour if all(2 <= each % side < side - 2 for each in (x, y)) else None

    return png(columns * side, rows * side, colour_at)


def svg(colour):
    shape = f'<rect width="32" height="32" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">{shape}</svg>'


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def _icon_set(title, licence, icons, chars=None):
    """Make the files of a package in Iconify's format. `icons` gives each name's colour."""
    bodies = {name: {"body": f'<path fill="{c}" d="M4 4h24v24H4z"/>'} for name, c in icons.items()}
    info = {
        "name": title,
        "author": {"name": f"{title} Makers", "url": "https://art.example.test"},
        "license": {"spdx": licence},
        "palette": "currentColor" not in icons.values(),
    }
    whole = {"icons": bodies, "width": 32, "height": 32}
    parts = {"icons": whole, "info": info, "chars": chars or {}, "metadata": {}}
    return {f"{name}.json": json.dumps(part) for name, part in parts.items()}


_CHARS = {"1f40c": "snail", "1f9d9": "mage", "1f9d9-1f3ff": "mage-dark", "2764": "red-heart"}
_COLOURS = {"snail": "#00ff00", "mage": "#0000ff", "mage-dark": "#000088", "red-heart": "#ff0000"}
_ICONS = dict.fromkeys(("spiked-snail", "crown", "wolf-head", "cherry"), "currentColor")
_FONT = {"id": "round", "family": "Round", "source": "https://fonts.example.test"} | {
    "license": {"type": "OFL-1.1", "attribution": "Copyright The Round Authors"}
}
_PACKAGES = {
    "@art/noto": _icon_set("Rich", "Apache-2.0", _COLOURS, _CHARS),
    "@art/flat": _icon_set("Flat", "MIT", {"snail": "#ffff00"}),
    "@art/icon": _icon_set("Icons", "CC-BY-3.0", _ICONS),
    "@art/pixel": _icon_set("Pixels", "MIT", {"pause": "currentColor"}),
    "@art/round": {
        "metadata.json": json.dumps(_FONT),
        "LICENSE": "The font's own terms.",
        "files/round-latin-400-normal.woff2": b"wOF2 made up",
    },
    "words": {"dist/emoji-en-US.json": json.dumps({"🧙": ["wizard"], "❤️": ["love"]})},
    "terms": {
        "licenses/MIT.json": '{"licenseText": "Copyright (c) <year> <copyright holders>"}',
        "licenses/Apache-2.0.json": '{"licenseText": "The whole Apache text."}',
    },
}


@contextlib.contextmanager
def art_registry(monkeypatch):
    """Serve a small made-up library on loopback, and pin the studio to it."""
    with Registry() as registry:
        registry.use(monkeypatch)
        pins = {}
        for name, files in _PACKAGES.items():
            data = registry.files[
                "/" + registry.add(name, "1.0.0", files).removeprefix(registry.url)
            ]
            pins[name] = Pin("1.0.0", len(data), hashlib.sha256(data).hexdigest())
        sets = {name: IconSet(f"@art/{name}", f"{name.title()} art") for name in BUILT_IN[:-1]}
        fonts = {"@art/round": Font(400, "friendly")}
        synonyms, starter_files = {"life lives": "❤"}, {"words": ["package.json"]}
        sources = Sources("words", "terms", sets, fonts, synonyms, pins, starter_files)
        monkeypatch.setattr(install, "read_sources", lambda: sources)
        yield registry


@contextlib.contextmanager
def no_node_and_no_registry(monkeypatch, programs):
    """Serve the library where only the npm of a Node.js that is yet to be downloaded knows."""
    with art_registry(monkeypatch) as registry, Site() as site:
        monkeypatch.delenv("npm_config_registry")
        monkeypatch.setenv("PATH", path_without(programs, "node", "npm"))
        mirror = publish_node(site, npm_says=f'registry = "{registry.url}"')
        monkeypatch.setenv("NODEJS_ORG_MIRROR", mirror)
        yield registry


async def install_made_up_library(monkeypatch):
    with art_registry(monkeypatch):
        await install.install_library(lambda *_: None)
