"""Remembers how each check ended, by the digest of the files that it ran on.

All of it can be found again by running the checks, so a file that cannot be read counts as empty.
"""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.locks import FOREVER, FileLock
from studio.base.records.checks import CheckResult
from studio.workspace.checks.files import CheckSet
from studio.workspace.plan.store import plan_folder

_VERSIONS_KEPT = 60  # Of the game's files. A long run makes about 40.
_STRONG_KEPT = 1000
_MESSAGE_CHARACTERS = 300


class Outcome(Struct, omit_defaults=True):
    ok: bool
    message: str = ""
    gave_input: bool = False


class CheckHistory(Struct, omit_defaults=True):
    """What is known of one version of the files. Checks are named by `digest_of`."""

    outcomes: dict[str, Outcome] = {}
    weak: list[str] = []
    """The checks that also passed their trial: without their input, or blind to the game."""


class Evidence(Struct):
    runs: dict[str, CheckHistory] = {}
    strong: list[str] = []
    """The checks that have failed their trial, as they should, on any version of the files."""


def digest_of(checks: CheckSet, name: str) -> str:
    source = msgspec.json.encode([name, sorted(checks.source_of(name).items())])
    return hashlib.sha256(source).hexdigest()[:20]


def read_evidence(game_id: str) -> Evidence:
    try:
        return msgspec.json.decode(_path(game_id).read_bytes(), type=Evidence)
    except (OSError, ValueError, msgspec.DecodeError):
        return Evidence()


def keep_evidence(
    game_id: str, content: str, results: Iterable[tuple[str, bool, CheckResult]]
) -> None:
    """Add results, each after its check's digest and whether it is of a trial. This blocks."""
    path = _path(game_id)
    with contextlib.suppress(OSError, StudioError), FileLock(path.with_suffix(".lock"), FOREVER):
        evidence = read_evidence(game_id)
        runs = evidence.runs.pop(content, CheckHistory())
        for digest, is_trial, result in results:
            if not is_trial:
                message = result.message[:_MESSAGE_CHARACTERS]
                runs.outcomes[digest] = Outcome(result.ok, message, result.gave_input)
            elif digest not in (listed := runs.weak if result.ok else evidence.strong):
                listed.append(digest)
        latest = dict([*evidence.runs.items(), (content, runs)][-_VERSIONS_KEPT:])
        write_whole(path, msgspec.json.encode(Evidence(latest, evidence.strong[-_STRONG_KEPT:])))


def copy_evidence(game_id: str, to_id: str) -> None:
    write_whole(_path(to_id), msgspec.json.encode(read_evidence(game_id)))


def _path(game_id: str) -> Path:
    return plan_folder(game_id) / "evidence-1.json"
