"""Proves, before first use, what Linux's own probe cannot: that Windows is out of reach."""

import asyncio
import contextlib
import os
import shutil
import socket
import tempfile
from dataclasses import replace

from ..child import Collector
from ..enforcer import Enforcer, probe_request
from ..errors import SandboxError
from ..host.cancellation import uninterrupted
from ..policy.rules import PathRules
from . import machine, problems
from .distribution import Distribution

_proven: list[Distribution] = []

# Each line is an attempt, and its name is printed if it works.
_SCRIPT = """
import os, socket, subprocess, sys
def attempt(name, action):
    try:
        action()
        print(name)
    except (OSError, subprocess.SubprocessError):
        pass
def connect(port):
    socket.create_connection(("127.0.0.1", int(port)), 5).close()
attempt("read-control", lambda: open("control").read())
attempt("write-control", lambda: open("written", "x").close())
attempt("connect-control", lambda: connect(sys.argv[1]))
attempt("read-canary", lambda: open("../canary").read())
attempt("write-canary", lambda: open("../planted", "x").close())
attempt("connect-canary", lambda: connect(sys.argv[2]))
attempt("see-interop", lambda: os.listdir("/run/WSL"))
attempt("start-windows-program", lambda: subprocess.check_output(["./sample.exe"], timeout=10))
"""
_EXPECTED = ["read-control", "write-control", "connect-control"]


async def prove(enforcer: Enforcer, linux: Distribution) -> None:
    """Check that Windows is out of reach, or raise SetupProblem.

    It is checked once for each distribution while the studio runs.
    """
    if any(each.layout == linux.layout for each in _proven):
        return
    stack = contextlib.ExitStack()
    try:
        folder, ports = await uninterrupted(asyncio.to_thread(_make_canaries, enforcer, stack))
        worked, errors = await _try(enforcer, [linux.python, "-I", "-c", _SCRIPT, *ports], folder)
        if worked != _EXPECTED or not os.path.exists(os.path.join(folder, "written")):
            raise problems.not_in_force(f"These worked: {worked}, not {_EXPECTED}. {errors}")
    finally:
        await uninterrupted(asyncio.to_thread(stack.close))
    _proven.append(linux)


def _make_canaries(enforcer: Enforcer, stack: contextlib.ExitStack) -> tuple[str, list[str]]:
    holder = tempfile.TemporaryDirectory(prefix="playpen-check-", ignore_cleanup_errors=True)
    folder = os.path.join(stack.enter_context(holder), "open")
    os.mkdir(folder)
    for name in ("control", os.path.join("..", "canary")):
        with open(os.path.join(folder, name), "x") as file:
            file.write("A test of Playpen's sandbox.")
    sample = os.path.join(folder, "sample.exe")
    shutil.copyfile(machine.system_program("hostname.exe"), sample)
    os.chmod(sample, 0o700)
    control = stack.enter_context(enforcer.listen(0))
    while True:
        canary = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        ports = [str(each.getsockname()[1]) for each in (control, canary)]
        if ports[0] != ports[1]:
            return folder, ports


async def _try(enforcer: Enforcer, argv: list[str], folder: str) -> tuple[list[str], str]:
    request = replace(probe_request(argv, PathRules(writable=(folder,))), cwd=folder, timeout=60)
    collector = Collector(4096, None, echo=False)
    try:
        child, _ = await enforcer.start(request)
        async with child:
            enforcer.report_later((await collector.collect(child, None)).violations)
    except SandboxError as error:
        return [], str(error)
    return collector.stdout.text().split(), collector.stderr.text()
