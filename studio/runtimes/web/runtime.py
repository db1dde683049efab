"""The browser as a runtime.

Each method loads what it needs, so that a checkpoint does not wait for the web server to load.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from studio.base.resources import resource
from studio.games.library import Game
from studio.runtimes.assets import AssetFormats, AssetRoot
from studio.runtimes.interface import (
    ExportRequest,
    InstallPlan,
    Instructions,
    OnProgress,
    SavedVersion,
    SetupNeeds,
)
from studio.runtimes.session import Session, SessionHost
from studio.runtimes.web import CHECK_SUFFIX, generated_files

if TYPE_CHECKING:
    from studio.games.access.game_sandbox import GameSandbox, GetSandbox
    from studio.runtimes.export_result import Prepared


class NpmPackages:
    def are_needed(self, folder: Path) -> bool:
        from studio.runtimes.web.project import read_project

        return read_project(folder).needs_packages

    def are_installed(self, folder: Path) -> bool:
        from studio.runtimes.web.npm import packages_ready
        from studio.runtimes.web.project import read_project

        return packages_ready(folder, read_project(folder))

    async def plan_install(
        self, folder: Path, *, add: Sequence[str] = (), dev: bool = False, update_lock: bool = False
    ) -> InstallPlan:
        from studio.runtimes.web.npm import plan_install
        from studio.runtimes.web.project import read_project

        project = await asyncio.to_thread(read_project, folder)
        return await plan_install(folder, project, add=add, dev=dev, update_lock=update_lock)

    async def install(
        self,
        sandbox: "GameSandbox",
        folder: Path,
        plan: InstallPlan,
        allowed_hosts: Sequence[str],
        on_progress: Callable[[str], None],
    ) -> str:
        from studio.runtimes.web.npm import NpmInstallPlan, install

        assert isinstance(plan, NpmInstallPlan)
        return await install(
            sandbox, folder, plan, allowed_hosts=allowed_hosts, on_progress=on_progress
        )


class WebRuntime:
    name = "web"
    check_suffix = CHECK_SUFFIX
    needs = SetupNeeds(to_show="preview", for_scripts="node")
    packages = NpmPackages()
    reference = None
    asset_formats = AssetFormats(
        instead={
            "picture": "PNG, JPEG or WebP",
            "sound": "OGG, MP3 or 16-bit WAV",
            "font": "TTF or WOFF2",
            "video": "WebM",
        },
        ignores_endings=True,
    )
    is_installed = staticmethod(generated_files.is_installed)
    is_generated = staticmethod(generated_files.is_generated)
    is_rebuilt = staticmethod(generated_files.is_rebuilt)

    def recognises(self, folder: Path) -> bool:
        """Take any folder: a new game is a browser game, and a session says why one cannot play."""
        return True

    def instructions(self) -> Instructions:
        rules, tweaks, checks = (
            resource("prompts", name).read_text(encoding="utf-8").strip()
            for name in ("web.md", "web_tweaks.md", "web_checks.md")
        )
        return Instructions("browser games", rules, tweaks, checks)

    def asset_root(self, folder: Path) -> AssetRoot:
        from studio.runtimes.web.asset_root import find_asset_root

        return find_asset_root(folder)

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
        from studio.runtimes.web.build.copies import copy_of, install_in_copy

        async with copy_of(sandbox, game, version) as copy:
            if download and not await asyncio.to_thread(self.packages.are_installed, copy):
                await install_in_copy(sandbox, game, copy, _only_the_registry, on_progress)
            yield copy

    def open(self, folder: Path, host: SessionHost) -> Session:
        from studio.runtimes.web.session import WebSession

        return WebSession(folder, host)

    def export(
        self, sandbox: "GetSandbox", request: ExportRequest
    ) -> contextlib.AbstractAsyncContextManager["Prepared"]:
        from studio.runtimes.web.export.build_export import prepare

        return prepare(sandbox, request)


async def _only_the_registry(plan: InstallPlan) -> Sequence[str]:
    return ()
