"""Runs Godot in a game's sandbox. No other module starts it.

Invariants:
- Every run is offline, and cannot change the game's own folder.
- It has an empty home, so `user://` starts empty, unless the caller sets XDG_DATA_HOME.
- A run that draws has an Xvfb of its own inside the sandbox, and never the desktop's display.
"""

import asyncio
import os
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from studio.base.errors import StudioError
from studio.runtimes.godot import program
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult, SandboxError
from studio.sandbox.host.guest_paths import path_inside

PACKAGE = Path(os.path.realpath(__file__)).parent
"""Every run can read it, so a script for `--script` may lie anywhere in here."""

_FONT_CACHE = "/var/cache/fontconfig"  # Without it every start reads every font.
_VERSION = re.compile(r"^([0-9]+)\.([0-9]+)(?:\.([0-9]+))?\.[a-z]", re.MULTILINE)
_versions: dict[tuple[Path, int], tuple[int, ...]] = {}


class Display(NamedTuple):
    """A private screen. Where the sandbox has no Xvfb, as on macOS, the run is headless."""

    width: int
    height: int
    framebuffer: Path | None = None
    """A folder, among the run's `writable`, in which Xvfb keeps its screen as an XWD file."""


class Launcher(NamedTuple):
    """One Godot, and the sandbox of the game that it runs for."""

    sandbox: ProcessSandbox
    game: Path
    godot: program.Godot
    version: tuple[int, ...] = ()
    """Such as (4, 6, 3)."""

    async def run(self, arguments: Sequence[str | Path], **options: Any) -> RunResult:
        """Run Godot to its end. `options` are those of `_request` and of `ProcessSandbox.run`."""
        try:
            return await self.sandbox.run(**self._request(arguments, **options))
        except SandboxError as error:
            raise failure(str(error)) from error

    async def spawn(self, arguments: Sequence[str | Path], **options: Any) -> Child:
        """Start Godot. The caller reads both of its outputs, and stops it."""
        try:
            return await self.sandbox.spawn(**self._request(arguments, **options))
        except SandboxError as error:
            raise failure(str(error)) from error

    def _request(
        self,
        arguments: Sequence[str | Path],
        *,
        readable: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        display: Display | None = None,
        env: Mapping[str, str] | None = None,
        label: str = "Godot",
        **options: Any,
    ) -> dict[str, Any]:
        """Build a run. Each Path among the arguments is translated for the sandbox."""
        variables = dict(env or {})
        if display:
            # Runs share /tmp, where Xvfb names its keymap after this number.
            variables["PLAYPEN_DISPLAY"] = str(random.randrange(100, 50_000))
            variables["PLAYPEN_SCREEN"] = f"{display.width}x{display.height}"
            if display.framebuffer:
                variables["PLAYPEN_FRAMEBUFFER"] = path_inside(display.framebuffer)
        words = ("sh", PACKAGE / "confined/start.sh", self.godot.file, *arguments)
        fonts = filter(os.path.isdir, [_FONT_CACHE])
        return options | {
            "command": [path_inside(each) if isinstance(each, Path) else each for each in words],
            "cwd": PACKAGE,
            "env": variables,
            "label": label,
            "overlay": Overlay(
                readable_roots=[PACKAGE, self.godot.readable, *fonts, *readable],
                writable_roots=writable,
                deny_write=[self.game],
                offline=True,
            ),
        }


async def find_godot(sandbox: ProcessSandbox, game: Path) -> Launcher:
    """Pick the newest Godot on this computer. Raises StudioError if none is new enough."""
    found = await asyncio.to_thread(lambda: list(dict.fromkeys(program.candidates(game))))
    launchers = [await _with_version(Launcher(sandbox, game, each)) for each in found]
    newest = max(launchers, key=lambda each: each.version, default=None)
    if newest is None or newest.version < program.OLDEST:
        raise program.missing()
    return newest


async def _with_version(launcher: Launcher) -> Launcher:
    file = launcher.godot.file
    if (key := (file, file.stat().st_mtime_ns)) not in _versions:
        found = _VERSION.search((await launcher.run(["--version"], timeout=60)).stdout)
        if not found:
            return launcher
        _versions[key] = tuple(int(each or 0) for each in found.groups())
    return launcher._replace(version=_versions[key])


def failure(cause: str) -> StudioError:
    return StudioError(
        f"Godot could not be run: {cause.rstrip('.')}.",
        "That says nothing about the game. Try again.",
        code="godot_failed",
    )
