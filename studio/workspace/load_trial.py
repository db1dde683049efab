"""Tries out of sight whether a game that is being worked on loads cleanly."""

import contextlib

from studio.base.errors import StudioError
from studio.base.records.play import Step, StepResult
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.sandbox import SandboxError
from studio.workspace.live_player import LivePlayer
from studio.workspace.played_files import fingerprint
from studio.workspace.workspace import Workspace

_FIRST_MOMENT = Step("wait", seconds=0.25)


class LoadTrial:
    """Keeps one player from its first trial until `close`, so that later trials are quick."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._player = workspace, LivePlayer(workspace)
        self._verdicts: dict[int, bool] = {}

    async def version(self) -> int:
        """Sum up the files that the game loads."""
        return await in_thread(fingerprint, self._workspace.game.folder)

    async def loads_cleanly(self, version: int) -> bool:
        """Say whether the files are still `version`, start with no fault, and show something."""
        if version not in self._verdicts:
            self._verdicts[version] = False
            try:
                with contextlib.suppress(StudioError, SandboxError):  # The turn will report it.
                    self._verdicts[version] = await self._load() and version == await self.version()
            except BaseException:
                del self._verdicts[version]
                raise
        return self._verdicts[version]

    async def close(self) -> None:
        self._verdicts.clear()
        await self._player.close()

    async def _load(self) -> bool:
        with temporary_directory() as pictures:
            async with self._player.playing(pictures, restart=True, device=None) as playing:
                if playing.started is None or _has_fault(playing.started):
                    return False
                later = await playing.player.step(_FIRST_MOMENT, pictures)
        return not _has_fault(later) and bool(later.text or later.state)


def _has_fault(result: StepResult) -> bool:
    return bool(result.failure or result.errors or result.missing)
