"""A Godot game that is ready to run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from studio.runtimes.godot.launch import Launcher
from studio.runtimes.godot.project import Project
from studio.sandbox import Child


class GodotTarget(NamedTuple):
    launcher: Launcher
    copy: Path
    """The project in its working copy."""
    project: Project
    runtime: str = "godot"
    sites: tuple[str, ...] = ()
    server: None = None

    async def spawn(
        self, arguments: Sequence[str | Path], *, readable: Sequence[Path] = (), **options: Any
    ) -> Child:
        """Start the game, which cannot change its copy. `options` are those of `Launcher.spawn`."""
        return await self.launcher.spawn(
            ["--path", self.copy, *arguments], readable=[self.copy, *readable], **options
        )
