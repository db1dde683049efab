"""Reads a play-test of the one file, whose requests for files never reach a server."""

import posixpath
import re
from collections.abc import Collection
from urllib.parse import unquote

from msgspec.structs import replace

from studio.base.records.playtest import Report
from studio.runtimes.web.build.source_text import resolve

_NO_FILE = "The game has no file "  # As loader/files.js says it.
_REFUSED = re.compile(r"'(file:\S+)'.* violates .*Content Security Policy")


def with_missing_files(report: Report, url: str, page: str) -> Report:
    """Count as missing what the loader lacked, and what the page at `url` sought beside itself."""
    folder = f"{unquote(url).rpartition('/')[0]}/"
    refused = {each: found[1] for each in report.logged if (found := _REFUSED.search(each.message))}
    blocked = dict.fromkeys((*report.blocked, *refused.values()))
    beside = [each for each in blocked if unquote(each).startswith(folder)]
    lacked = [each for each in report.logged if each.message.startswith(_NO_FILE)]
    names = (unquote(each.split("?")[0].split("#")[0]).removeprefix(folder) for each in beside)
    missing: Collection[str] = dict.fromkeys(
        [
            *(resolve(posixpath.dirname(page), name) for name in names),
            *(each.message.removeprefix(_NO_FILE) for each in lacked),
        ]
    )
    return replace(
        report,
        missing=tuple(missing),
        blocked=tuple(each for each in blocked if each not in beside),
        logged=tuple(each for each in report.logged if each not in (*lacked, *refused)),
    )
