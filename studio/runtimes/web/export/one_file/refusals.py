"""The reasons why a game cannot be one file."""

import posixpath
import re
from collections.abc import Collection, Mapping

from studio.base.errors import StudioError
from studio.base.sizes import size_words
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.web.build.script_syntax import without_comments
from studio.runtimes.web.build.source_text import addresses_in, path_of, resolve
from studio.runtimes.web.export.limits import MB

MAX_BYTES = 100 * MB  # A browser holds the page, which is a third larger, and its files in memory.

_USE_THE_ZIP = "Export it as a zip, and put that on itch.io."
_OPENS_A_PAGE = re.compile(
    r"""(?:\b(?:href|src|action|location|url)["']?\s*[=,]|\.(?:assign|replace)\(|\bopen\()\s*+"""
    r"""\\?["'`]?([^\s"'`<>]{1,300}\.html?)\b""",
    re.IGNORECASE,
)


def refuse_if_too_big(sizes: Mapping[str, int]) -> None:
    if (total := sum(sizes.values())) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise StudioError(
            f"The game is {size_words(total)}, and one file holds at most {size_words(MAX_BYTES)}. "
            f"Its largest file is {some_paths([largest])}.",
            "Move the files that it does not use out of its folder, or export it as a zip.",
            code="too_big",
        )


def refuse_by_code(used: Mapping[str, str], files: Collection[str], page: str) -> None:
    """Refuse a game for what the texts that it uses, given by their paths, ask for."""
    home = posixpath.dirname(page)
    pages = {each for each in files if each != page and each.lower().endswith((".html", ".htm"))}
    packed = {posixpath.basename(each) for each in files if each.endswith((".gz", ".br"))}
    for path, text in used.items():
        if pages and _OPENS_A_PAGE.search(text):
            opened = map(path_of, _OPENS_A_PAGE.findall(without_comments(path, text)))
            starts = (home, posixpath.dirname(path))
            if others := sorted(pages & {resolve(s, each) for each in opened for s in starts}):
                raise _refusal(f"it has several pages: {path} opens {some_paths(others)}")
        if packed and (named := packed & set(map(posixpath.basename, addresses_in(text)))):
            raise _refusal(f"it needs a server to unpack {some_paths(sorted(named))}")


def for_isolation() -> StudioError:
    return _refusal("it needs SharedArrayBuffer, which takes headers that only a server can send")


def for_server(why: str) -> StudioError:
    return StudioError(
        f"The game cannot be one file, as it needs a server. {why}",
        "Ask the agent to make it play without one.",
        code="not_one_file",
    )


def _refusal(why: str) -> StudioError:
    return StudioError(f"The game cannot be one file, as {why}.", _USE_THE_ZIP, code="not_one_file")
