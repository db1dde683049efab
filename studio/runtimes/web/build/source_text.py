"""A game's pages, scripts and styles as text, and the paths that they name."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from studio.base.text import encoding_of
from studio.files.walk import open_in

PAGES = (".html", ".htm")
SCRIPTS = (".js", ".mjs", ".cjs")
CODE = (*PAGES, *SCRIPTS, ".css")
TEXTS = (*CODE, ".json", ".webmanifest")

MAX_TEXT_BYTES = 32 * 2**20  # It is held in memory. A larger file is embedded data, not code.

_QUOTED = re.compile(r"""["'`]([^"'`<>\\\n{}$]{1,300})(?=["'`\\]|\$\{)""")
_BARE = re.compile(r"""(?:url\(|(?:src|href)=)\s*([^\s"'`<>(){}]{1,300})""", re.IGNORECASE)


class Text(NamedTuple):
    """A file's text, which encodes back with its byte order mark and any stray bytes."""

    content: str
    encoding: str = "utf-8"

    @property
    def is_utf8(self) -> bool:
        return self.encoding.startswith("utf-8")

    def encoded(self) -> bytes:
        return self.content.encode(self.encoding, _keeping_errors(self.encoding))


def _keeping_errors(encoding: str) -> str:
    return "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"


def is_one_of(path: str, endings: tuple[str, ...]) -> bool:
    return path.lower().endswith(endings)


def read_text(root: Path, path: str) -> Text:
    """Read a file through no link. The text is empty if it is too large or cannot be read."""
    try:
        with open_in(root, path) as file:
            data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            return Text("")
        encoding = encoding_of(data)
        return Text(data.decode(encoding, _keeping_errors(encoding)), encoding)
    except (OSError, UnicodeDecodeError):
        return Text("")


def addresses_in(text: str) -> set[str]:
    """Find whatever could be the path of a file, without its query. Most of them are not."""
    found = {*_QUOTED.findall(text), *_BARE.findall(text)}
    return {path for each in found if (path := path_of(each)) and not path.startswith("//")}


def path_of(address: str) -> str:
    return unquote(re.split("[?#]", address.strip(), maxsplit=1)[0])


def resolve(folder: str, address: str, top: str = "") -> str:
    """Resolve an address as a browser would, with `top` as the site's root.

    The result begins with ".." if it leads out.
    """
    start = top if address.startswith("/") else folder
    path = posixpath.normpath(posixpath.join(start, address.lstrip("/")))
    return "" if path == "." else path


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
