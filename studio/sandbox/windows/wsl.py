"""Starts wsl.exe, and reads what it says for itself. The calls block."""

import os
import re
import subprocess
from collections.abc import Sequence

from ..host.console_text import decode_wsl_output
from . import machine, problems

START_SECONDS = 90  # The first command after a restart has to boot the virtual machine.

_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_KEPT_VARIABLES = re.compile(
    r"SYSTEM(ROOT|DRIVE)|WINDIR|USER(PROFILE|NAME|DOMAIN)|(LOCAL)?APPDATA|PROGRAM\w+|TE?MP", re.I
)
_ROW = re.compile(r"(?m)^([* ]) (\S+) +\S.* ([12])\s*$")
# Container tools keep these for themselves, and replace them at will.
_CONTAINER_TOOLS = re.compile(r"(docker-desktop|rancher-desktop|podman-).*", re.IGNORECASE)


def start(arguments: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start wsl.exe with no console window, and without PATH and WSLENV, which it would pass on."""
    program = machine.system_program("wsl.exe")
    folder = os.path.dirname(program)
    env = {name: value for name, value in os.environ.items() if _KEPT_VARIABLES.fullmatch(name)}
    try:
        return subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env={**env, "PATH": folder},
            creationflags=_NO_WINDOW,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise problems.no_wsl(f"There is no {program}.") from None
    except OSError as error:
        raise problems.from_output(f"{program} could not be started: {error}") from None


def choose_distribution() -> str:
    """Pick the default distribution, or else the first that will do. Raises SetupProblem."""
    with start(["--list", "--verbose"]) as process:
        try:
            text = "\n".join(map(decode_wsl_output, process.communicate(timeout=START_SECONDS)))
        except subprocess.TimeoutExpired:
            process.kill()
            raise problems.from_output("wsl.exe --list did not answer.") from None
    rows = _ROW.findall(text)
    if process.returncode or not rows:
        raise problems.from_output(text)
    usable = [row for row in rows if not _CONTAINER_TOOLS.fullmatch(row[1])]
    if not usable:
        raise problems.no_distribution(text)
    _, name, version = min(usable, key=lambda row: (row[2] != "2", row[0] != "*"))
    if version != "2":
        raise problems.wsl_1(name, text)
    return str(name)
