"""Fetches Yarn or pnpm from the user's registry.

Invariant: every game will run what is kept, so the run that fetches it reads nothing that a game
can write: it has its own folder, home, settings and cache, and runs no package's scripts.
"""

import asyncio
import contextlib
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.npm.environment import registry_environment, with_scopes
from studio.npm.output import failure
from studio.runtimes.web.npm.install_plan import NpmInstallPlan
from studio.runtimes.web.npm.manager_store import keep
from studio.runtimes.web.npm.managers import Manager
from studio.sandbox import Overlay, ProcessSandbox
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside, search_path


async def fetch_manager(
    sandbox: ProcessSandbox, game: Path, manager: Manager, plan: NpmInstallPlan
) -> None:
    """Download a package manager into the studio's cache. Raises StudioError."""
    env, readable = await asyncio.to_thread(registry_environment, plan.settings)
    env["PATH"] = await asyncio.to_thread(search_path, without=game)
    staging = contextlib.ExitStack()
    folder = staging.enter_context(temporary_directory("playpen-fetch-"))
    prefix = path_inside(folder)
    env |= dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), prefix)
    env["npm_config_cache"] = f"{prefix}/cache"
    overlay = Overlay(
        writable_roots=[folder],
        readable_roots=readable,
        deny_write=[game],
        intranet_domains=plan.settings.patterns,
    )
    try:
        for version in filter(None, (manager.version, manager.fallback)):
            argv = ["npm", "install", f"--prefix={prefix}", "--ignore-scripts", "--no-audit"]
            argv = with_scopes(plan.settings, [*argv, f"{manager.package}@{version}"])
            result = await sandbox.run(argv, cwd=folder, env=env, overlay=overlay, label="fetch")
            if result.exit_code == 0:
                fetched = folder / "node_modules" / manager.package
                return await uninterrupted(asyncio.to_thread(keep, manager, fetched))
            error = failure(result, plan.registries)
            if error.code != "no_such_package":
                break
        raise StudioError(
            f"{manager.title} could not be fetched. {error.message}",
            error.next_step,
            code=error.code,
        )
    finally:
        await uninterrupted(asyncio.to_thread(staging.close))
