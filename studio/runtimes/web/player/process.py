"""Runs the play-test process in a game's sandbox, or has `on_host` run it where that cannot be.

Invariants, in the sandbox:

- It cannot change the game, and is offline unless the game has a dev server or allowed sites.
- It loads no code and no setting from a place that the agent's commands can write.
- Whatever it stores is in its own /dev/shm, which starts empty and ends with it.
"""

import importlib.util
import os
from pathlib import Path

import msgspec

import studio
from studio.base.text import one_line
from studio.games.access.sites import allowed_targets
from studio.runtimes.web.player.protocol import OWN_FOLDERS, Job, failure
from studio.sandbox import Overlay, ProcessSandbox, SandboxError
from studio.sandbox.host.interpreter import python_command, python_paths
from studio.sandbox.host.own_browser import BrowserEnding
from studio.sandbox.host.stops import LIMIT_KINDS

MEMORY_MIB = 4096
TIME_LIMIT = 180  # A last resort: the process keeps shorter limits of its own.

_PACKAGE = os.path.dirname(os.path.realpath(studio.__file__))
_LIBRARIES = ("PySide6", "shiboken6", "qasync", "aiohttp", "h11", "msgspec")
_FONT_CACHE = "/var/cache/fontconfig"  # Without it every start reads every font.


async def run_playtest_process(sandbox: ProcessSandbox, folder: Path, job: Job) -> str:
    """Run the play-test process, and return its answer, which is untrusted."""
    libraries = _library_folders()
    argv = [
        *python_command(_PACKAGE, "runtimes.web.player.entry"),
        str(folder),
        *libraries,
    ]
    if sandbox.capabilities.backend == "bubblewrap":
        job = msgspec.structs.replace(job, reach=None, in_sandbox=True)
        ending = await _run_in_sandbox(sandbox, argv, folder, libraries, job)
    else:
        from studio.runtimes.web.player.on_host import run_on_host

        ending = await run_on_host(argv, _PACKAGE, job, TIME_LIMIT)
    if ending.status is None:
        raise failure(f"it did not end within {TIME_LIMIT} s")
    if ending.status:
        # Python's last line names the cause. After a signal, that line is only Chromium's chatter.
        cause = "" if ending.status < 0 else ending.stderr_tail[-400:].strip().rpartition("\n")[2]
        status = 128 - ending.status if ending.status < 0 else ending.status
        raise failure(one_line(f"its browser ended with status {status}. {cause}"))
    return ending.output


async def _run_in_sandbox(
    sandbox: ProcessSandbox, argv: list[str], folder: Path, libraries: list[str], job: Job
) -> BrowserEnding:
    readable = [*python_paths(_PACKAGE), *libraries, *filter(os.path.isdir, [_FONT_CACHE])]
    sites = sorted(map(str, allowed_targets(job.source.sites)))
    overlay = Overlay(
        readable_roots=[*readable, folder],
        deny_write=[folder],
        allowed_domains=sites,
        offline=not (sites or job.source.ports),
    )
    try:
        result = await sandbox.run(
            argv,
            cwd=_PACKAGE,
            stdin=msgspec.json.encode(job),
            env=dict.fromkeys(OWN_FOLDERS, "/dev/shm/playtest"),
            timeout=TIME_LIMIT,
            output_cap=job.max_answer_bytes,
            label="play-test",
            overlay=overlay,
            memory_mib=MEMORY_MIB,
        )
    except SandboxError as error:
        raise failure(str(error)) from error
    for violation in result.violations:
        if violation.kind in LIMIT_KINDS and result.exit_code:
            raise failure(violation.detail)
    status = -result.signal if result.signal else result.exit_code
    return BrowserEnding(None if result.timed_out else status, result.stdout, result.stderr)


def _library_folders() -> list[str]:
    folders: dict[str, None] = {}
    for name in _LIBRARIES:
        found = importlib.util.find_spec(name)
        if found is None or found.origin is None:
            raise failure(f"{name} is not installed")
        folders[str(Path(found.origin).parent.parent.resolve())] = None
    return list(folders)
