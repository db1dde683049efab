"""Plays an export and runs the game's checks on it, and compares that with the game in the studio.

The game in the studio is played only if the export gives cause, as most exports give none.
"""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from studio.base.records.checks import CHECKS_FOLDER, CheckResult, CheckRun
from studio.base.records.playtest import GameError, Report
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import FailedCheck
from studio.runtimes.web import CHECK_SUFFIX
from studio.runtimes.web.build.script_syntax import imports_in
from studio.runtimes.web.build.source_text import SCRIPTS, is_one_of, resolve
from studio.runtimes.web.export.warnings import MAX_MESSAGE, place_words, some

_SILENCED = "The studio cannot play AAC"  # As driver/page/codecs.js says it.


class Trial(NamedTuple):
    report: Report
    failed: tuple[CheckResult, ...] = ()
    """The checks that failed."""

    @property
    def logged(self) -> list[GameError]:
        return [each for each in self.report.logged if not each.message.startswith(_SILENCED)]

    @property
    def faults(self) -> int:
        """Count the signs that something is wrong. Not each is a fault of the export."""
        report = self.report
        signs = (report.blank, report.frozen, report.responds_to_input is False)
        lists = (report.errors, self.logged, self.failed, _blank_scenes(report))
        return sum(signs) + (report.reached_play is False) + sum(map(len, lists))


def with_their_imports(checks: Sequence[CheckRun], read: Callable[[str], str]) -> list[CheckRun]:
    """Give each check the game's modules that it imports, which an export has elsewhere or not.

    A check is dropped if it imports what only a dev server can give. `read` gives a file's text.
    """
    runnable = []
    for check in checks:
        files, seen, waiting = dict(check.files), set(), [check.name + CHECK_SUFFIX]
        while waiting:
            seen.add(name := waiting.pop())
            path = resolve(CHECKS_FOLDER, name)
            if name not in files:
                is_plain = is_one_of(path, (*SCRIPTS, ".json")) and not path.startswith("..")
                if not (is_plain and (text := read(path))):
                    break
                files[name] = text
            wanted = imports_in(path, files[name]) if is_one_of(path, SCRIPTS) else []
            if not all(each.startswith((".", "/")) for each in wanted):
                break
            paths = (resolve(posixpath.dirname(path), each) for each in wanted)
            waiting += {posixpath.relpath(each or ".", CHECKS_FOLDER) for each in paths} - seen
        else:
            runnable.append(check._replace(files=files))
    return runnable


def plays_worse(export: Report, original: Report) -> str:
    """Say how the export plays worse than the game in the studio, or nothing."""
    if original.responds_to_input and export.responds_to_input is False:
        return "The game answers to keys and clicks in the studio, and its export does not."
    if original.reached_play and export.reached_play is False:
        return "The game gets past its title in the studio, and its export does not."
    return ""


def asked_of_server(export: Report, original: Report) -> str:
    """Say what the export lacks that the game's own server gave it in the studio, or nothing."""
    if _lacks_a_socket(export) and not _lacks_a_socket(original):
        return "In the studio, the game opens a WebSocket to its own server."
    paths = {path.strip("/") for path in export.missing} - {p.strip("/") for p in original.missing}
    # What has a file's name is more likely a file that the build left out.
    routes = sorted(p for p in paths if p and ("." not in p or p.startswith("socket.io")))
    return f"In the studio, the game’s own server answers {some_paths(routes)}." if routes else ""


def _lacks_a_socket(report: Report) -> bool:
    """Whether it made a socket's address of the page's host, which a page on disk has not."""
    return any("Failed to construct 'WebSocket'" in each.message for each in report.errors)


def differences(export: Trial, original: Trial) -> Iterator[FailedCheck]:
    """Word the checks, scenes and complaints that are well in the studio and not in the export."""
    failing = {each.name for each in original.failed}
    checks = [
        f"The check “{each.title}” passes in the studio, and fails on the export: "
        f"{each.message[:MAX_MESSAGE]}"
        for each in export.failed
        if each.name not in failing
    ]
    yield from some("check_failed", checks, "checks fail only on the export")
    scenes = _blank_scenes(export.report) - _blank_scenes(original.report)
    lines = [f"{message} In the studio it shows more." for message in sorted(scenes)]
    # A message may hold an address or a minified name, so two are compared by their first words.
    usual = {_gist(each) for each in original.logged}
    lines += [
        f"Only the export complains{place_words(each.file, each.line)}: "
        f"{each.message[:MAX_MESSAGE]}"
        for each in export.logged
        if _gist(each) not in usual
    ]
    yield from some("differs", lines, "things go wrong only in the export")


def _blank_scenes(report: Report) -> set[str]:
    return {each.message for each in report.warnings if each.code == "blank_scene"}


def _gist(error: GameError) -> tuple[str, ...]:
    return tuple(word for word in error.message.split() if word.isalpha() and len(word) > 2)[:3]
