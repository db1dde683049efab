"""Installs an agent from the user's npm registry into the studio's own folder.

Invariants:
- npm and the package's scripts run in a sandbox that reaches that registry alone, and can change
  only a folder of their own.
- That folder takes the installed one's place by a rename, and only once its program has started.
  So a failure, a Stop or a kill leaves the old version or none, and never a part of one.
"""

import asyncio
import contextlib
import json
import os
import shutil
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.locks import FileLock
from studio.base.paths import data_folder
from studio.engines.external.catalogue import CatalogueEntry, entry_of
from studio.engines.external.programs import installed_folder
from studio.npm.environment import TIME_LIMIT, registry_environment, with_scopes
from studio.npm.output import InstallProgress, failure
from studio.npm.registries import ask_machine
from studio.sandbox import Overlay, ProcessSandbox, RunResult, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.locations import make_private_folder
from studio.sandbox.host.search_path import toolchain_path

_START_SECONDS = 120
_FLAGS = ("--ignore-scripts=false", "--no-audit", "--no-fund", "--loglevel=http", "--no-progress")
_NEXT_STEPS = {
    "registry_unreachable": "Check your connection and your own .npmrc, then try again.",
    "no_such_package": "Check which registry your own .npmrc names.",
    "node_too_old": "Install a newer Node.js.",
}


async def install_agent(engine: str, on_progress: Callable[[str], None]) -> None:
    """Install the version that the studio was tested with. Can be canceled; raises StudioError."""
    entry = entry_of(engine)
    async with _staging_folder(engine, entry) as staging:
        on_progress(f"Downloading {entry.title} {entry.tested}…")
        await _fetch(engine, entry, staging, on_progress)
        await uninterrupted(asyncio.to_thread(_put_in_place, engine, staging / "new"))


async def remove_agent(engine: str) -> None:
    """Remove the studio's own copy of an agent. Its sign-in is kept."""
    async with _staging_folder(engine, entry_of(engine)) as staging:
        with contextlib.suppress(FileNotFoundError):
            installed_folder(engine).rename(staging / "removed")


async def _fetch(
    engine: str, entry: CatalogueEntry, staging: Path, on_progress: Callable[[str], None]
) -> None:
    """Install the agent into `staging/new`, and check that it starts."""
    registries, _ = await ask_machine(staging, "npm")
    env, readable = await asyncio.to_thread(registry_environment, registries)
    await asyncio.to_thread(_allow_its_script, entry, staging / "new")
    async with await ProcessSandbox.create(
        own_home=staging, path_resolver=toolchain_path
    ) as sandbox:
        inside = path_inside(staging)
        argv = ["npm", "install", f"--prefix={inside}/new", f"--cache={inside}/cache", *_FLAGS]
        result = await sandbox.run(
            with_scopes(registries, [*argv, f"{entry.package}@{entry.tested}"]),
            cwd=staging,
            env=env,
            overlay=Overlay(readable_roots=readable, intranet_domains=registries.patterns),
            timeout=TIME_LIMIT,
            on_output=InstallProgress(on_progress).feed,
            label="install",
        )
        if result.exit_code:
            raise _not_fetched(entry, result, registries.hosts)
        on_progress(f"Checking that {entry.title} starts…")
        program = [f"{inside}/new/node_modules/.bin/{engine}", "--version"]
        offline = Overlay(offline=True)
        result = await sandbox.run(program, cwd=staging, overlay=offline, timeout=_START_SECONDS)
    if result.exit_code or (staging / "new").is_symlink():
        why = " ".join(result.stderr.split())[-300:]
        raise StudioError(
            f"{entry.title} was downloaded, but does not start on this computer. {why}".strip(),
            "Nothing was changed.",
            code="install_failed",
        )


def _allow_its_script(entry: CatalogueEntry, prefix: Path) -> None:
    """Let npm 12 run the script with which Claude Code and OpenCode put their program in place.

    The entry has no version, as npm cannot tell one from the addresses of every mirror.
    """
    prefix.mkdir()
    (prefix / "package.json").write_text(json.dumps({"allowScripts": {entry.package: True}}))


def _not_fetched(entry: CatalogueEntry, result: RunResult, hosts: tuple[str, ...]) -> StudioError:
    error = failure(result, hosts)
    return StudioError(
        f"{entry.title} was not installed. {error.message}",
        _NEXT_STEPS.get(error.code, "Nothing was changed. Try again."),
        code=error.code,
    )


def _put_in_place(engine: str, new: Path) -> None:
    place, old = installed_folder(engine), _set_aside(engine)
    make_private_folder(str(place.parent))
    with contextlib.suppress(FileNotFoundError):
        place.rename(old)
    new.rename(place)


def _set_aside(engine: str) -> Path:
    return installed_folder(engine).with_name(f".{engine}-old")


def _tidy(engine: str, staging: Path) -> None:
    """Remove what an install left, even one that was killed between its two renames."""
    place, old = installed_folder(engine), _set_aside(engine)
    if os.path.isdir(old) and not os.path.lexists(place):
        old.rename(place)
    for folder in (old, staging):
        shutil.rmtree(folder, ignore_errors=True)


def _install_lock(engine: str, entry: CatalogueEntry) -> FileLock:
    try:
        return FileLock(data_folder("locks") / f"install-{engine}")
    except BlockingIOError:
        message = f"{entry.title} is being installed or removed already."
        raise StudioError(message, "Wait for that to end.", code="busy") from None


@contextlib.asynccontextmanager
async def _staging_folder(engine: str, entry: CatalogueEntry) -> AsyncIterator[Path]:
    """Yield an empty folder on the installed one's disk, to one install at a time."""
    try:
        with _install_lock(engine, entry):
            staging = data_folder("agents") / f"installing.{engine}"
            try:
                await uninterrupted(asyncio.to_thread(_tidy, engine, staging))
                staging.mkdir(0o700)
                yield staging
            finally:
                await uninterrupted(asyncio.to_thread(_tidy, engine, staging))
    except SandboxError as error:
        raise StudioError(str(error), code="sandbox_failed") from None
    except OSError as error:
        raise StudioError(
            f"The studio’s copy of {entry.title} could not be changed: {error}.",
            "Check that the disk has room and that you may write there.",
            code="storage_failed",
        ) from None
