"""Starts wsl.exe, and reads what it says for itself. The calls block."""

import contextlib
import os
import re
import subprocess
import threading
from collections.abc import Sequence

from ..errors import SetupProblem
from . import machine, plan, problems

START_SECONDS = 90  # The first command after a restart has to boot the virtual machine.
STATUS_SECONDS = 3.0  # It boots nothing, so one that takes longer is probably at a prompt.

_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_KEPT_VARIABLES = re.compile(
    r"SYSTEM(ROOT|DRIVE)|WINDIR|USER(PROFILE|NAME|DOMAIN)|(LOCAL)?APPDATA|PROGRAM\w+|TE?MP", re.I
)
_ROW = re.compile(r"(?m)^([* ]) (\S+) +\S.* ([12])\s*$")
# Container tools keep these for themselves, and replace them at will.
_CONTAINER_TOOLS = re.compile(r"(docker-desktop|rancher-desktop|podman-).*", re.IGNORECASE)

_choosing = threading.Lock()
_chosen: list[str | SetupProblem] = []


def start(arguments: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start wsl.exe with no console window, and without PATH and WSLENV, which it would pass on."""
    program = machine.system_program("wsl.exe")
    folder = os.path.dirname(program)
    env = {name: value for name, value in os.environ.items() if _KEPT_VARIABLES.fullmatch(name)}
    if "--exec" in arguments:  # Its own words are then among a Linux program's.
        env["WSL_UTF8"] = "1"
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


def decode_output(data: bytes, encoding: str = "utf-8") -> str:
    """Decode what wsl.exe printed: UTF-8 with --exec, and otherwise "utf-16-le".

    Before WSL 0.64 its own words are always UTF-16. Without the zeros their error codes still read.
    """
    return re.sub("[\0\r\ufeff]", "", data.decode(encoding, "replace"))


def choose_distribution() -> str:
    """Pick the distribution, or raise SetupProblem. Either answer holds until `forget`."""
    with _choosing:
        known = _chosen
        if not known:
            try:
                known.append(_choose())
            except SetupProblem as problem:
                known.append(problem)
        answer = known[0]
    if isinstance(answer, SetupProblem):
        raise answer.with_traceback(None)
    return answer


def forget() -> None:
    """Have the next `choose_distribution` ask Windows again. Does not block."""
    global _chosen
    _chosen = []


def _choose() -> str:
    """Pick the studio's own distribution, or else the default, or else the first that will do."""
    _check_installed()
    text = _ask("--list", "--verbose")
    if not (rows := _ROW.findall(text)):
        raise problems.from_output(text)
    usable = [row for row in rows if not _CONTAINER_TOOLS.fullmatch(row[1])]
    if not usable:
        raise problems.no_distribution(text)
    own = plan.OWN_DISTRIBUTION
    _, name, version = min(usable, key=lambda row: (row[1] != own, row[2] != "2", row[0] != "*"))
    if version != "2":
        raise problems.wsl_1(name, text)
    if name == own and plan.USER_MADE in _ask(*plan.user_setup_arguments()):
        _ask("--terminate", own)  # The drives are then mounted for that user.
    return str(name)


def _check_installed() -> None:
    """Raise SetupProblem if wsl.exe is only Windows' stub, which waits a minute for a key.

    The stub usually answers --status at once. Where it prompts there too, it has named its help
    page by then. A WSL that is merely slow is left to the next command.
    """
    text, status = _run(["--status"], STATUS_SECONDS)
    if status or (status is None and problems.STUB_PAGE in text):
        raise problems.from_output(text)


def _ask(*arguments: str) -> str:
    """Run wsl.exe, and return all that it says. Raises SetupProblem if it fails."""
    text, status = _run(arguments, START_SECONDS)
    if status is None:
        raise problems.from_output(f"{text}\nwsl.exe {arguments[0]} did not answer.")
    if status:
        raise problems.from_output(text)
    return text


def _run(arguments: Sequence[str], seconds: float) -> tuple[str, int | None]:
    """Return what wsl.exe says and its exit status, which is None if it had to be ended."""
    with start(arguments) as process:
        try:
            said, status = process.communicate(timeout=seconds), process.returncode
        except subprocess.TimeoutExpired:
            process.kill()
            said, status = (b"", b""), None
            with contextlib.suppress(subprocess.TimeoutExpired):  # A child may hold its pipes.
                said = process.communicate(timeout=STATUS_SECONDS)
    encoding = "utf-8" if "--exec" in arguments else "utf-16-le"
    return "\n".join(decode_output(each, encoding) for each in said), status
