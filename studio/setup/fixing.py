"""Carries out a remedy, through the system's own password prompt where it needs one."""

import base64
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.sandbox.host.outside.trusted import run_trusted
from studio.sandbox.host.search_path import ask_login_shell_again
from studio.setup.problems import Problem, Progress, Remedy, ReportProgress

_BY_HAND = "You can try again, or copy the command and run it in a terminal."
_APPLESCRIPT = (
    "on run argv",
    "do shell script (item 1 of argv) with administrator privileges",
    "end run",
)
_UAC_CANCELED, _RESTART_NEEDED = 1223, 3010  # Windows' own error numbers.


class Elevated(NamedTuple):
    """A command wrapped in the system's password prompt."""

    argv: list[str]
    dismissed: tuple[int, ...] = ()
    """The statuses by which the prompt says that no password was given."""


def is_administrator() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def elevated(command: Sequence[str], platform: str) -> Elevated:
    if platform == "darwin":  # The command is an argument, and never part of the script.
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        return Elevated(["/usr/bin/osascript", *script, shlex.join(command)])
    if platform == "win32":
        program, words = _in_powershell(command[0]), _in_powershell(_in_windows(command[1:]))
        arguments = f" -ArgumentList {words}" if command[1:] else ""
        start = f"Start-Process {program}{arguments} -Verb RunAs -Wait -PassThru -ErrorAction Stop"
        text = f"try {{ exit ({start}).ExitCode }} catch {{ exit {_UAC_CANCELED} }}"
        encoded = base64.b64encode(text.encode("utf-16-le")).decode()
        shell = ["powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded]
        return Elevated(shell, (_UAC_CANCELED,))
    return Elevated(["pkexec", *command], (126, 127))


def command_to_type(problem: Problem, remedy: Remedy) -> str:
    """Return the command that applies a remedy in a terminal. Advice has none."""
    if remedy.action:
        return f"studio doctor --fix {problem.code}"
    if sys.platform == "win32":
        return _in_windows(remedy.command)
    needs_sudo = remedy.command and remedy.administrator and not is_administrator()
    return shlex.join(("sudo", *remedy.command) if needs_sudo else remedy.command)


async def apply_remedy(remedy: Remedy, report: ReportProgress) -> None:
    """Run a remedy's action or command, and report its progress. Raises StudioError."""
    if remedy.action:
        await remedy.action(report)
        return
    asks = remedy.administrator and not is_administrator()
    run = elevated(remedy.command, sys.platform) if asks else Elevated(list(remedy.command))
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    for program in (run.argv[0], remedy.command[0]):
        if shutil.which(program, path=path) is None:
            raise StudioError(f"This computer has no {program}.", _BY_HAND, code="fix_failed")
    last = ""

    def on_line(line: str) -> None:
        nonlocal last
        if line.strip():
            last = line
            report(Progress(line))

    report(Progress("Waiting for your password…" if asks else "Starting…"))
    try:
        status = await run_trusted(run.argv, on_line, path=path)
    except OSError as error:
        raise StudioError(f"It could not start: {error}.", _BY_HAND, code="fix_failed") from None
    if "authentication agent" in last:
        raise StudioError("This desktop has no password prompt.", _BY_HAND, code="fix_failed")
    # A shell says "not found" with pkexec's own status. AppleScript's Cancel is error -128.
    is_prompts = not last or "executing command as another user" in last or "incident" in last
    if status and ((status in run.dismissed and (is_prompts or status > 255)) or "(-128)" in last):
        message = "No password was given, so nothing changed."
        raise StudioError(message, _BY_HAND, code="fix_declined")
    if status not in (0, _RESTART_NEEDED):
        said = f": {last[:200].rstrip('.')}" if last else ""
        raise StudioError(f"That didn’t work (status {status}){said}.", _BY_HAND, code="fix_failed")
    ask_login_shell_again()


def _in_powershell(text: str) -> str:
    """Quote text for PowerShell, which takes the typographic apostrophes for quotes too."""
    return "'" + "".join(each * 2 if each in "'‘’‚‛" else each for each in text) + "'"


def _in_windows(words: Sequence[str]) -> str:
    """Join words into a Windows command line. They are the studio's own, and hold no quote."""
    return " ".join(f'"{word}"' if " " in word or not word else word for word in words)
