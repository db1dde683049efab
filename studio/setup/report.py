"""Describes setup problems: for a terminal, for a program, and in a bug report.

Invariant: no text from here holds a key, or a password from an address.
"""

import dataclasses
import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from studio import __version__
from studio.sandbox import Capabilities
from studio.setup.fixing import command_to_type, is_administrator
from studio.setup.problems import Problem

_IN_ADDRESS = re.compile(r"(?<=://)[^/\s]+@|(?<![^\s=\"'])[^\s:/=]{1,200}:[^\s/]{1,200}@")
_NAMED = re.compile(
    r"(?i)((?:key|token|secret|password|passwd|auth|authorization)[\"']?\s*[=:]\s*"
    r"(?:basic |bearer )?|bearer )\S+"
)
# Long runs of letters and digits are keys far more often than they are words.
_RANDOM = re.compile(
    r"(?=[\w-]*[0-9])(?=[\w-]*[A-Za-z])(?:sk-[\w-]{8,}|[\w-]*[A-Za-z0-9]{20}[\w-]*)"
)
_SECRET_VARIABLE = re.compile(r"(?i)key|token|secret|password")
_NO_SANDBOX = Capabilities("none", files=False, network=False, limits=False, why_not=())
_AS_ROOT = (
    "As root, the game's browser runs without Chromium's own sandbox, behind the fence alone."
)


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_VARIABLE.search(name) and not os.path.isabs(value):
            text = text.replace(value, "(hidden)")
    lines = (_IN_ADDRESS.sub("", line[:2000]) for line in text.split("\n"))
    return "\n".join(_RANDOM.sub("(hidden)", _NAMED.sub(r"\1(hidden)", line)) for line in lines)


def describe_problem(problem: Problem) -> str:
    """Describe a problem, with the command to type for each remedy that has one."""
    lines = [without_secrets(f"{problem.title}. {problem.detail}\n{problem.evidence}".strip())]
    for remedy in problem.remedies:
        command = command_to_type(problem, remedy)
        lines.append(f"Run: {command}" if command else remedy.label)
    return "\n".join(lines)


def limits_of(capabilities: Capabilities | None) -> list[str]:
    """List what the sandbox cannot enforce on this computer."""
    return [*(capabilities.why_not if capabilities else ()), *[_AS_ROOT] * is_administrator()]


def as_fields(capabilities: Capabilities | None, problems: Sequence[Problem]) -> dict[str, object]:
    """Return what `studio doctor --json` prints and the RPC server answers."""
    why_not = limits_of(capabilities)
    why_not += [f"{each.title}." for each in problems if each.need == "sandbox"]
    return {
        "ready": capabilities is not None,
        "capabilities": dataclasses.asdict(capabilities or _NO_SANDBOX) | {"why_not": why_not},
        "problems": [*map(_fields, problems)],
    }


def bug_report(problems: Sequence[Problem], log: str = "") -> str:
    """Write a report to copy. The home folder's path is left out, and so the user's name."""
    machine = f"{platform.platform()}, Python {platform.python_version()}"
    parts = [f"Playpen Studio {__version__} on {machine}"]
    parts += [f"[{each.code}] {describe_problem(each)}" for each in problems]
    return without_home("\n\n".join([*parts, without_secrets(log)]).strip())


def without_home(text: str) -> str:
    """Replace the home folder's path, also as WSL spells it."""
    if sys.platform == "win32":
        below_drive = re.escape(Path.home().as_posix().partition(":")[2])
        text = re.sub(rf"(?i)/mnt/\w{below_drive}", "~", text)
    home = str(Path.home())
    return text.replace(home, "~") if len(home) > 1 else text


def _fields(problem: Problem) -> dict[str, object]:
    return {
        "code": problem.code,
        "need": problem.need,
        "title": problem.title,
        "detail": without_secrets(problem.detail),
        "evidence": without_secrets(problem.evidence),
        "fixes": [
            {"label": each.label, "command": command_to_type(problem, each)}
            for each in problem.remedies
        ],
    }
