"""Turns a play-test of the packed files into warnings."""

import ipaddress
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote, urlsplit

from studio.base.records.playtest import Report
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import FailedCheck, LeftOut
from studio.runtimes.web.build.source_text import is_under
from studio.runtimes.web.export.limits import folded
from studio.runtimes.web.export.named_paths import on_own_disk

MAX_LISTED = 5  # Of each kind; the first ones hold the cause.
MAX_MESSAGE = 300

_ON_DISK = re.compile(r"(?i)file:|[a-z]:[/\\%]")
_ON_THE_WEB = re.compile(r"(?i)(?:http|ws)s?://")
_OWN_NETWORK = re.compile(r"[^.]*|.*\.(?:localhost|local|lan|internal|home\.arpa)")


def warnings_from(
    report: Report | None,
    files: Collection[str],
    left_out: Sequence[LeftOut],
    named: Sequence[LeftOut],
    *,
    one_file: bool = False,
) -> Iterator[FailedCheck]:
    """Word what the play-test found. `named` is the part of `left_out` that the code names."""
    needed, missing, unserved = dict.fromkeys(named), [], []
    for path in report.missing if report else ():
        why = [each for each in left_out if is_under(path.lstrip("/"), each.path)]
        if why and why[-1].code != "packages":
            needed[why[-1]] = None
        elif one_file and path in files:
            unserved.append(f"The game loads {path} in a way that does not work in one file.")
        else:
            missing.append(_missing(path, files))
    uses = [f"The game uses {each.path}, which was left out. {each.reason}" for each in needed]
    yield from some("needed_file_left_out", uses, "files that it uses were left out")
    yield from some("missing_file", missing, "files are missing")
    yield from some("not_in_one_file", unserved, "files are loaded so")
    if report is None:
        return
    errors = [
        f"The game hit an error{place_words(each.file, each.line)}: {each.message[:MAX_MESSAGE]}"
        for each in report.errors
    ]
    yield from some("error", errors, "errors came up")
    if report.frozen:
        yield FailedCheck("frozen", "The game froze when it was played.")
    if report.blank:
        yield FailedCheck("blank", "The game showed nothing but a flat colour.")
    yield from _of_blocked(report.blocked, one_file)


def _of_blocked(addresses: Sequence[str], one_file: bool) -> Iterator[FailedCheck]:
    """Say for each address whether players can load it. One such as mailto: loads nothing."""
    for address in [each for each in addresses if _ON_DISK.match(each)][:MAX_LISTED]:
        yield on_own_disk(unquote(address))
    hosts = dict.fromkeys(_site(each) for each in addresses if _ON_THE_WEB.match(each))
    if own := list(filter(_is_on_own_network, hosts)):
        yield FailedCheck(
            "local_address",
            f"The game loads from {some_paths(own)}, which is on your own computer or network. "
            "No player can reach it.",
        )
    if (sites := [each for each in hosts if each not in own]) and one_file:
        yield FailedCheck(
            "needs_internet",
            f"The game loads from {some_paths(sites)}, which is not in the file, so it was tested "
            "without that. A player gets it only while online.",
        )
    elif sites:
        yield FailedCheck(
            "outside_site",
            f"The game loads from {some_paths(sites)}, which you have not allowed, so it was "
            "tested without that. Players’ browsers will load it.",
        )


def _is_on_own_network(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(_OWN_NETWORK.fullmatch(host))


def _missing(path: str, files: Collection[str]) -> str:
    said = f"The game asks for {path[:MAX_MESSAGE]}, which is not in the export."
    if path.startswith(("/", "../")):
        return f"{said} A path that begins like that leads out of the game there."
    if alike := [each for each in files if folded(each) == folded(path)]:
        return f"{said} The file is named {alike[0]}, and letter case matters there."
    if posixpath.join(path.removeprefix("./"), "index.html") in files:
        return f"{said} A folder opens no page there, so link to its index.html."
    return said


def place_words(file: str, line: int) -> str:
    return (f" in {file}" if file else "") + (f", line {line}" if file and line else "")


def _site(address: str) -> str:
    try:
        return urlsplit(address).hostname or address[:80]
    except ValueError:
        return address[:80]


def some(code: str, messages: Sequence[str], more: str) -> Iterator[FailedCheck]:
    shown = messages if len(messages) <= MAX_LISTED + 1 else messages[:MAX_LISTED]
    yield from (FailedCheck(code, message) for message in shown)
    if len(shown) < len(messages):
        yield FailedCheck(code, f"{len(messages) - len(shown)} more {more}.")
