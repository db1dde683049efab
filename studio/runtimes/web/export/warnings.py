"""Turns a play-test of the packed files into warnings."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import urlsplit

from studio.base.playtest import Report
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import FailedCheck, LeftOut
from studio.runtimes.web.build.source_text import is_under
from studio.runtimes.web.export.limits import folded

MAX_LISTED = 5  # Of each kind; the first ones hold the cause.
MAX_MESSAGE = 300


def warnings_from(
    report: Report | None,
    files: Collection[str],
    left_out: Sequence[LeftOut],
    named: Sequence[LeftOut],
) -> Iterator[FailedCheck]:
    """Word what the play-test found. `named` is the part of `left_out` that the code names."""
    needed, missing = dict.fromkeys(named), []
    for path in report.missing if report else ():
        why = [each for each in left_out if is_under(path.lstrip("/"), each.path)]
        if why and why[-1].code != "packages":
            needed[why[-1]] = None
        else:
            missing.append(_missing(path, files))
    uses = [f"The game uses {each.path}, which was left out. {each.reason}" for each in needed]
    yield from _some("needed_file_left_out", uses, "files that it uses were left out")
    yield from _some("missing_file", missing, "files are missing")
    if report is None:
        return
    errors = [
        f"The game hit an error{_place(each.file, each.line)}: {each.message[:MAX_MESSAGE]}"
        for each in report.errors
    ]
    yield from _some("error", errors, "errors came up")
    if report.frozen:
        yield FailedCheck("frozen", "The game froze when it was played.")
    if report.blank:
        yield FailedCheck("blank", "The game showed nothing but a flat colour.")
    if sites := list(dict.fromkeys(map(_site, report.blocked))):
        yield FailedCheck(
            "outside_site",
            f"The game loads from {some_paths(sites)}, which you have not allowed, so it was "
            "tested without that. Players’ browsers will load it.",
        )


def _missing(path: str, files: Collection[str]) -> str:
    said = f"The game asks for {path[:MAX_MESSAGE]}, which is not in the zip."
    if path.startswith(("/", "../")):
        return f"{said} On itch.io, a path that begins like that leads out of the game."
    if alike := [each for each in files if folded(each) == folded(path)]:
        return f"{said} The file is named {alike[0]}, and on itch.io letter case matters."
    if posixpath.join(path.removeprefix("./"), "index.html") in files:
        return f"{said} itch.io opens no page for a folder, so link to its index.html."
    return said


def _place(file: str, line: int) -> str:
    return (f" in {file}" if file else "") + (f", line {line}" if file and line else "")


def _site(address: str) -> str:
    try:
        return urlsplit(address).hostname or address[:80]
    except ValueError:
        return address[:80]


def _some(code: str, messages: Sequence[str], more: str) -> Iterator[FailedCheck]:
    shown = messages if len(messages) <= MAX_LISTED + 1 else messages[:MAX_LISTED]
    yield from (FailedCheck(code, message) for message in shown)
    if len(shown) < len(messages):
        yield FailedCheck(code, f"{len(messages) - len(shown)} more {more}.")
