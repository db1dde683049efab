"""Godot as a runtime. Each method loads what it needs, so that a checkpoint waits for none."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from studio.base.needs import Need
from studio.base.resources import resource
from studio.games.library import Game
from studio.runtimes.assets import AssetFormats, AssetRoot
from studio.runtimes.godot import CHECK_SUFFIX
from studio.runtimes.godot.project import PROJECT_FILE, read_project
from studio.runtimes.interface import (
    ExportRequest,
    Instructions,
    MissingProgram,
    OnProgress,
    SavedVersion,
    SetupNeeds,
)
from studio.runtimes.session import Session, SessionHost

if TYPE_CHECKING:
    from studio.files.folder import Folder
    from studio.files.walk import WalkEntry
    from studio.games.access.game_sandbox import GameSandbox, GetSandbox
    from studio.runtimes.export_result import Prepared

_CACHE = ".godot"


class ClassReference:
    async def look_up(self, sandbox: "GameSandbox", folder: Path, name: str) -> str:
        from studio.runtimes.godot.class_reference import look_up

        return await look_up(sandbox, folder, name)


async def _find_missing(need: Need) -> MissingProgram | None:
    from studio.runtimes.godot.missing import find_missing

    return await find_missing(need)


class GodotRuntime:
    name = "godot"
    check_suffix = CHECK_SUFFIX
    needs = SetupNeeds("godot", "godot", "godot_templates", _find_missing)
    packages = None
    reference = ClassReference()
    asset_formats = AssetFormats(
        instead={
            "picture": "PNG, JPEG or WebP",
            "sound": "OGG, MP3 or WAV",
            "font": "TTF or WOFF2",
            "video": "Ogg Theora",
        }
    )

    def recognises(self, folder: Path) -> bool:
        """Take a project of Godot 4. An older one is left to the browser, for its web export."""
        project = (folder / PROJECT_FILE).exists() and read_project(folder)
        return bool(project and not project.is_before_godot_4)

    def instructions(self) -> Instructions:
        rules, tweaks, checks, skill = (
            resource("prompts", name).read_text(encoding="utf-8").strip()
            for name in ("godot.md", "godot_tweaks.md", "godot_checks.md", "godot_checks_skill.md")
        )
        skills = {"checks": skill, "game-feel": "", "sound-in-code": "", "touch-controls": ""}
        return Instructions(
            "Godot 4 games",
            rules,
            tweaks=tweaks,
            checks=checks,
            skills=skills,
            takes_starters=False,
        )

    def is_installed(self, name: str, path: str) -> bool:
        return False  # Not all of `.godot` can be made again, so checkpoints keep it read-only.

    def is_generated(self, parent: "Folder", name: str, path: str) -> bool:
        return name == _CACHE

    def is_rebuilt(self, entry: "WalkEntry") -> bool:
        return entry.name == _CACHE

    def asset_root(self, folder: Path) -> AssetRoot:
        return AssetRoot("assets", "", serves_all=True, scheme="res://")

    @contextlib.asynccontextmanager
    async def copy(
        self,
        sandbox: "GameSandbox",
        game: Game,
        version: SavedVersion,
        on_progress: OnProgress,
        *,
        download: bool,
    ) -> AsyncIterator[Path]:
        from studio.files.copy import remove_hidden, repoint_links
        from studio.files.temp_folder import room_explained, temporary_folder
        from studio.files.threads import in_thread

        async with temporary_folder() as holder:
            copy = holder / "game"
            with room_explained():
                await in_thread(version.copy_to, copy)
                await in_thread(repoint_links, game.folder, copy)
                await in_thread(remove_hidden, copy, sandbox.restrictions().hidden_in(game.folder))
            yield copy

    def open(self, folder: Path, host: SessionHost) -> Session:
        from studio.runtimes.godot.session import GodotSession

        return GodotSession(folder, host)

    @contextlib.asynccontextmanager
    async def export(
        self, sandbox: "GetSandbox", request: ExportRequest
    ) -> AsyncIterator["Prepared"]:
        from studio.runtimes.godot.export.prepare import prepare

        async with contextlib.AsyncExitStack() as stack:
            opened, game, source = await sandbox(), request.game, request.game.folder
            if request.version:
                copy = self.copy(opened, game, request.version, request.on_progress, download=False)
                source = await stack.enter_async_context(copy)
            yield await stack.enter_async_context(prepare(opened, request, source))
