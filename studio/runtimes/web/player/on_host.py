"""Starts the player outside the game's sandbox, as macOS and Windows must.

Chromium's sandbox cannot start inside Seatbelt, and WSL has no Qt. So a game is held there as it is
in the window's preview. Invariants:

- Chromium's own sandbox is on, or nothing is played.
- The network fence stands. It leads only to the game, its dev server's forwarded ports and, through
  a filtering proxy of this player's own, its allowed sites.
- The process inherits only the language and the time zone, and has an empty home that no sandboxed
  process can see.

Only the page's memory is limited here, not the whole browser's.
"""

import asyncio
import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from studio.base.paths import data_folder
from studio.runtimes.playing.answers import failure
from studio.runtimes.web.player.protocol import OWN_FOLDERS, Job
from studio.runtimes.web.preview.egress_proxy import EgressProxy
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.outside.own_browser import OwnBrowser

_KEPT = ("LANG", "LANGUAGE", "LC_ALL", "TZ")
_WINDOWS_HOMES = ("USERPROFILE", "APPDATA", "LOCALAPPDATA")
_FORGOTTEN_SECONDS = 86400  # Far longer than a turn: a studio that was killed left it.


@contextlib.asynccontextmanager
async def started_on_host(argv: Sequence[str], cwd: str, job: Job) -> AsyncIterator[OwnBrowser]:
    if not (job.reach or {}).keys() >= set(job.source.ports):
        raise failure("the dev server’s ports do not lead out of the sandbox")
    cleanup, browser = contextlib.ExitStack(), None
    try:
        try:
            env = await uninterrupted(asyncio.to_thread(_set_up, job, cleanup))
            browser = await OwnBrowser.start(argv, cwd=cwd, env=env)
        except (SandboxError, OSError) as error:
            raise failure(str(error)) from error
        yield browser
    finally:
        try:
            if browser:
                await browser.stop()
        finally:
            await uninterrupted(asyncio.to_thread(cleanup.close))


def _set_up(job: Job, cleanup: contextlib.ExitStack) -> dict[str, str]:
    """Make the process's home and proxy, and return its whole environment."""
    homes = data_folder("browsers")
    for old in homes.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _FORGOTTEN_SECONDS:
                shutil.rmtree(old)
    home = tempfile.mkdtemp(dir=homes)
    cleanup.callback(shutil.rmtree, home, ignore_errors=True)
    env = {name: os.environ[name] for name in _KEPT if name in os.environ}
    env |= dict.fromkeys(OWN_FOLDERS, home) | {"PATH": os.defpath}
    if sys.platform == "win32":
        system = Path(os.environ["SYSTEMROOT"])
        env |= dict.fromkeys(_WINDOWS_HOMES, home)
        env |= {"SYSTEMROOT": str(system), "SYSTEMDRIVE": system.drive}
        # Without a screen, Qt does not ask Windows for its fonts.
        env |= {"PATH": str(system / "System32"), "QT_QPA_FONTDIR": str(system / "Fonts")}
    if job.source.sites:
        egress = cleanup.enter_context(contextlib.closing(EgressProxy()))
        egress.allow(job.source.sites)
        env["HTTP_PROXY"] = f"http://run:{egress.address.password}@127.0.0.1:{egress.address.port}"
    return env
