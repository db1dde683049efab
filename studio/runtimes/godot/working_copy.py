"""The copy of a game that Godot imports and runs, as importing adds and rewrites files.

It lies in the studio's cache, where the agent's commands cannot see it. The host never reads or
writes inside it: the game's `@tool` scripts have had their way there.
"""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.locks import FileLock
from studio.base.paths import data_folder
from studio.base.temp_files import temporary_directory
from studio.base.text import one_line, without_escapes
from studio.runtimes.godot.launch import PACKAGE, Launcher, failure
from studio.sandbox import Overlay, RunResult, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside, python_command, python_paths
from studio.sandbox.host.locations import copies_folder, make_private_folder

IMPORT_SECONDS = 600
_FORMAT = 1
_CONFINED = str(PACKAGE / "confined")


class WorkingCopy:
    def __init__(self, holder: Path, seed: Path | None = None) -> None:
        self._holder, self._seed = holder, seed
        self.folder = holder / "project"
        """The project, for Godot's `--path`. A run of the game gets it as `readable`."""

    @classmethod
    def of_game(cls, game_id: str) -> "WorkingCopy":
        """Return the lasting copy of a game's present files."""
        return cls(Path(os.path.realpath(make_private_folder(f"{copies_folder()}/{game_id}"))))

    @classmethod
    @contextlib.asynccontextmanager
    async def temporary(cls, game_id: str) -> AsyncIterator["WorkingCopy"]:
        """Yield a copy for another version or an export. It starts from the game's imports."""
        seed, cleanup = cls.of_game(game_id)._holder, contextlib.ExitStack()
        try:
            yield cls(cleanup.enter_context(temporary_directory("other-", seed.parent)), seed)
        finally:
            await uninterrupted(asyncio.to_thread(cleanup.close))

    async def update(self, launcher: Launcher, source: Path, hidden: Sequence[Path]) -> None:
        """Make it match `source`, and import it if that is needed. Raises StudioError.

        `hidden` is what the rules hide in the game. If that has changed, nothing is kept.
        """
        about = repr((_FORMAT, launcher.version, sorted(hidden)))
        async with _locked(self._seed or self._holder):
            if await self._sync(launcher, source, hashlib.sha256(about.encode()).hexdigest()):
                await self._import(launcher)

    async def _sync(self, launcher: Launcher, source: Path, stamp: str) -> bool:
        source, seeds = Path(os.path.realpath(source)), [self._seed] if self._seed else []
        places = [path_inside(source), path_inside(self._holder), stamp, *map(path_inside, seeds)]
        overlay = Overlay(
            readable_roots=[*python_paths(_CONFINED), source, *seeds],
            writable_roots=[self._holder],
            deny_write=[launcher.game, source],
            offline=True,
        )
        try:
            result = await launcher.sandbox.run(
                [*python_command(_CONFINED, "sync"), *places],
                cwd=_CONFINED,
                overlay=overlay,
                label="Godot’s copy",
            )
        except SandboxError as error:
            raise failure(str(error)) from error
        if result.exit_code != 0:
            raise StudioError(
                f"The game could not be copied for Godot: {_cause(result)}",
                "Check that the disk has room, and move what the game does not use out of it.",
                code="no_copy",
            )
        self._seed = None
        return result.stdout.strip() == "import"

    async def _import(self, launcher: Launcher) -> None:
        result = await launcher.run(
            ["--path", self.folder, "--import"],
            writable=[self.folder],
            timeout=IMPORT_SECONDS,
            label="Godot’s import",
        )
        if result.exit_code != 0:
            raise StudioError(
                f"Godot could not import the game: {_cause(result)}",
                "A @tool script, an add-on or a damaged file can cause that.",
                code="import_failed",
            )
        (self._holder / "to-import").unlink(missing_ok=True)


@contextlib.asynccontextmanager
async def _locked(holder: Path) -> AsyncIterator[None]:
    """Wait until no other session or studio is updating this copy."""
    with contextlib.ExitStack() as held:
        while True:
            with contextlib.suppress(BlockingIOError):
                held.enter_context(FileLock(data_folder("locks") / f"copy-{holder.name}"))
                break
            await asyncio.sleep(0.1)
        yield


def _cause(result: RunResult) -> str:
    if result.timed_out:
        return f"it did not end within {result.duration:.0f} s."
    for violation in result.violations:
        if violation.kind in ("memory", "processes", "disk"):
            return violation.detail
    return one_line(without_escapes(result.stderr)[-400:]) or f"status {result.exit_code}."
