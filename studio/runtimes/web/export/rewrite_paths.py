"""Makes paths that start at a site's root relative, as an upload is served under a subpath.

Only an address that names a file or folder of the zip is changed.
"""

import posixpath
import re
from collections.abc import Callable, Collection
from urllib.parse import quote

from studio.files.game_files import upwards
from studio.runtimes.export_result import RewrittenPath
from studio.runtimes.web.build.source_text import PAGES, SCRIPTS, is_one_of, path_of, resolve
from studio.runtimes.web.export.front_page import INDEX

_MAX_BASE_DEPTH = 3

_QUOTED = re.compile(r"""(["'`])(/(?!/)[^"'`<>\\\n]{0,400}?)(?=\\?\1|\$\{)""")
_CLIMBING = re.compile(r"""(["'`])((?:\.\./)+)([^"'`<>\\\n]{1,400})(?=\1)""")
_URL = re.compile(r"""((?:url|URL)\(\s*)(/(?!/)[^\s"'`<>()]{1,400})""")
_UNQUOTED = re.compile(r"""(?i)(\s(?:src|href|poster)=)(/(?!/)[^\s"'`<>()]{1,400})""")
_SRCSET = re.compile(r"""(?i)(srcset\s*=\s*["'])([^"']*)""")
_CANDIDATE = re.compile(r"(^\s*|,\s*)(/(?!/)[^\s,]*)")
_LINKED = re.compile(r"""(?i)(?:src|href)\s*=\s*["']?(/(?!/)[^\s"'<>]+)""")
_IMPORTS = re.compile(r"(?:\bfrom|\bimport\s*\(?)\s*\Z")
_FROM_MODULE = re.compile(r"""[^\n;]{0,80}?["'`)]\s*,\s*import\.meta\.url""")
_WORKER = re.compile(r"""Worker\(\s*(?:new URL\(\s*)?["'`]([^"'`\n]{1,300})["'`]""")
# The end of a longer address, or text that is only compared.
_NOT_AN_ADDRESS = re.compile(
    r"(?:\+=?|[=!]==?|\bcase|\.concat\((?:[^()\[\]]*,)?|\.(?:includes|split|(?:start|end)sWith"
    r"|(?:lastI|i)ndexOf|(?<!location\.)replace(?:All)?)\()\s*\Z"
)
# Where a lone "/" is the site's root: a link, webpack's public path, and Vite's for preloads.
_ROOT_IN_PAGE = re.compile(r"(?i)\shref\s*=\s*\Z")
_ROOT_IN_SCRIPT = re.compile(r"(?:(?<![\w$.])[\w$]{1,3}|__webpack_require__)\.p\s*=\s*\Z")
_ROOT_FOR_PRELOADS = re.compile(r"modulepreload.{0,40}(?:return|=>)\s*\Z", re.DOTALL)


class PathRewriter:
    """Rewrites the addresses in a zip's texts. `scan` every text first, then `rewrite` each."""

    def __init__(self, files: Collection[str], page: str) -> None:
        self._files, self._home = set(files), posixpath.dirname(page)
        self._folders = {each for path in files for each in upwards(posixpath.dirname(path))}
        self._bases: set[str] = set()
        self._workers: set[str] = set()
        self.mended: dict[RewrittenPath, None] = {}

    def scan(self, path: str, text: str) -> None:
        self._workers.update(posixpath.basename(path_of(each)) for each in _WORKER.findall(text))
        if is_one_of(path, PAGES):
            for address in map(path_of, _LINKED.findall(text)):
                if (found := self._find(address)) and found[0]:
                    self._bases.add(found[0])

    def rewrite(self, path: str, text: str) -> str:
        own = posixpath.dirname(path)
        is_worker = posixpath.basename(path) in self._workers
        start = (
            own if is_worker or is_one_of(path, (*PAGES, ".css", ".webmanifest")) else self._home
        )

        def quoted(found: re.Match[str]) -> str:
            before = found.string[max(found.start() - 80, 0) : found.start()]
            if _NOT_AN_ADDRESS.search(before):
                return found[0]
            if path_of(found[2]) == "/" and not _is_root(path, before):
                return found[0]
            is_own = _IMPORTS.search(before) or _FROM_MODULE.match(found.string, found.end())
            # itch.io serves no index for a folder.
            is_home_link = found[2] == "/" and _ROOT_IN_PAGE.search(before)
            after = self._relative(path, own if is_own else start, found[2])
            return found[1] + after + (INDEX if is_home_link else "")

        def bare(found: re.Match[str]) -> str:
            return found[1] + self._relative(path, start, found[2])

        def climbing(found: re.Match[str]) -> str:
            """Drop each ".." too many, which a browser ignores only at a site's root."""
            before = found.string[max(found.start() - 80, 0) : found.start()]
            is_own = _IMPORTS.search(before) or _FROM_MODULE.match(found.string, found.end())
            base = own if is_own else start
            too_high = resolve(base, found[2] + found[3]).startswith("..")
            if (
                _NOT_AN_ADDRESS.search(before)
                or not too_high
                or path_of(found[3]) not in self._files
            ):
                return found[0]
            after = f"{quote(posixpath.relpath('.', base or '.'))}/{found[3]}"
            self.mended[RewrittenPath(path, path_of(found[2] + found[3]), path_of(after))] = None
            return found[1] + after

        steps: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
            (_SRCSET, lambda found: found[1] + _CANDIDATE.sub(bare, found[2])),
            (_QUOTED, quoted),
            (_CLIMBING, climbing),
            (_URL, bare),
        ]
        if is_one_of(path, PAGES):
            steps.append((_UNQUOTED, bare))
        for pattern, replace in steps:
            text = pattern.sub(replace, text)
        return text

    def _relative(self, file: str, start: str, address: str) -> str:
        found = self._find(path_of(address))
        if found is None:
            return address
        base, top = found
        rest = address[1:].split("/", base.count("/"))[-1]
        way = quote(posixpath.relpath(top or ".", start or "."), errors="replace")
        after = f"{way}/{rest}" if way.startswith(".") else f"./{way}/{rest}"
        self.mended[RewrittenPath(file, path_of(address), path_of(after))] = None
        return after

    def _find(self, address: str) -> tuple[str, str] | None:
        """Split an address into its base, such as "my-game/", and the root that the rest is in."""
        names = address[1:].split("/")
        if not {".", ".."}.isdisjoint(names):
            return None
        for depth in range(min(len(names), _MAX_BASE_DEPTH + 1)):
            base, rest = "".join(f"{name}/" for name in names[:depth]), "/".join(names[depth:])
            is_known = not base or base in self._bases
            if not is_known and names[0] in self._folders:
                break  # A missing file in a real folder is not another file of the same name.
            for top in dict.fromkeys(("", self._home)):
                path = resolve(top, rest)
                if path in self._files and (is_known or "." in names[-1]):
                    return base, top
                if is_known and path in self._folders:
                    return base, top
                # "/levels/level-" + n: the start of names in a real folder.
                if is_known and "/" in rest and "." not in names[-1] and self._begins(path):
                    return base, top
        return None

    def _begins(self, path: str) -> bool:
        has_folder = posixpath.dirname(path) in self._folders
        return has_folder and any(each.startswith(path) for each in self._files)


def _is_root(path: str, before: str) -> bool:
    if is_one_of(path, PAGES) and _ROOT_IN_PAGE.search(before):
        return True
    is_code = is_one_of(path, (*PAGES, *SCRIPTS))
    return is_code and bool(_ROOT_IN_SCRIPT.search(before) or _ROOT_FOR_PRELOADS.search(before))
