"""What an HTML page takes to play, judged from its scripts."""

import contextlib
import posixpath
import re
from html.parser import HTMLParser
from typing import Literal
from urllib.parse import unquote

from studio.files.game_files import GameFiles, join, parent

Need = Literal["nothing", "packages", "missing_file", "bundler"]

_MAX_BYTES = 256 * 1024  # Of a page or a module; imports are at the top.
_MAX_MODULES = 40

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_NEEDS_COMPILING = re.compile(r"\.(m?tsx?|jsx|vue|svelte|coffee)$", re.IGNORECASE)
_NOT_A_MODULE = re.compile(r"\.(s?css|less|png|jpe?g|svg|glsl|mp3|ogg|wav)$")
_TEMPLATE = re.compile(r"<%|%PUBLIC_URL%")
_COMMENT = re.compile(r"^[ \t]*(?:/\*.*?(?:\*/|\Z)|//[^\n]*)", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(
    r"""(?:^|;)[ \t]*(?:import|export)\b(?:(?:(?!\b(?:im|ex)port\b)[\w\s{},*$])+?\bfrom)?"""
    r"""\s{0,9}["']([^"'\n]{1,300})["'](\s{0,9}(?:with|assert)\b)?""",
    re.MULTILINE,
)


class _Page(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.sources: list[tuple[str, str]] = []
        self.inline: dict[str, str] = {}
        self.styles: list[str] = []
        self._kind: str | None = None
        with contextlib.suppress(AssertionError):  # The parser's way to refuse a bad `<![`.
            self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: (value or "").strip() for name, value in attrs}
        if tag == "script":
            self._kind = given.get("type", "").lower()
            if given.get("src"):
                self.sources.append((self._kind, given["src"]))
        elif tag == "link":
            self.styles.append(given.get("href", ""))

    def handle_endtag(self, tag: str) -> None:
        self._kind = None

    def handle_data(self, data: str) -> None:
        if self._kind is not None:
            self.inline[self._kind] = f"{self.inline.get(self._kind, '')}\n{data}"


def need_of(files: GameFiles, path: str) -> Need:
    """Work out what a page needs before it can play.

    A page with no script at all counts as missing one, which a bundler may put in.
    """
    text = files.text(path, _MAX_BYTES)
    page, folder = _Page(text), parent(path)
    import_map = page.inline.get("importmap", "") + page.inline.get("importmap-shim", "")
    local = [(kind, src) for kind, src in page.sources if not _ELSEWHERE.match(src)]
    needs: set[Need] = set()
    if any("node_modules/" in each for each in (import_map, *page.styles)):
        needs.add("packages")
    if _TEMPLATE.search(text) or not (local or page.inline or len(text) > _MAX_BYTES // 2):
        needs.add("missing_file")

    seen: set[str] = set()
    modules = [(folder, page.inline.get("module", ""))]

    def load(base: str, address: str, is_module: bool) -> None:
        name = unquote(re.split(r"[?#]", address)[0])
        bases = (folder, "") if name.startswith("/") else (base,)
        places = [posixpath.normpath(join(each, name.lstrip("/"))) for each in bases]
        if "node_modules/" in name:
            needs.add("packages")
        elif _NEEDS_COMPILING.search(name):
            needs.add("bundler")
        elif len(seen) < _MAX_MODULES and places[0] not in seen:
            seen.add(places[0])
            found = next(filter(files.has, places), None)
            if found is None:
                has_ending = "." in name.rpartition("/")[2]
                needs.add("bundler" if is_module and not has_ending else "missing_file")
            elif is_module:
                modules.append((parent(found), files.text(found, _MAX_BYTES)))

    for kind, source in local:
        if kind in ("", "module") or "javascript" in kind:
            load(folder, source, kind == "module")
    while modules:
        base, code = modules.pop()
        for name, attributes in _IMPORT.findall(_COMMENT.sub("", code)):
            if _ELSEWHERE.match(name) or attributes:
                continue
            if _NOT_A_MODULE.search(name):
                needs.add("bundler")
            elif name.startswith(("./", "../", "/")):
                load(base, name, True)
            elif not import_map:
                needs.add("bundler")
    order: tuple[Need, ...] = ("bundler", "packages", "missing_file")
    return next((need for need in order if need in needs), "nothing")
