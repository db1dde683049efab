"""Carries out an install plan.

Invariants:
- The registries and the allowed hosts are open to the manager's own run, and to nothing else.
- A lock that the plan keeps has the same bytes afterwards, as has every other manager's lock.
- After a failure or a cancel, package.json and the locks are as they were.
"""

import asyncio
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.game_files import join
from studio.npm.environment import TIME_LIMIT
from studio.npm.output import InstallProgress, failure, is_about_peers, is_about_the_store, outdated
from studio.runtimes.web.npm.fetch_manager import fetch_manager
from studio.runtimes.web.npm.install_command import install_command
from studio.runtimes.web.npm.install_plan import NpmInstallPlan
from studio.runtimes.web.npm.launcher import Launcher, manager_command
from studio.runtimes.web.npm.lock_files import BUN_NAMES, OWNERS
from studio.runtimes.web.npm.manifest_backup import ManifestBackup, write
from studio.runtimes.web.npm.readiness import UnfinishedInstall, packages_fingerprint
from studio.runtimes.web.npm.requirements import PNP_FILES, Requirements, read_requirements
from studio.runtimes.web.project.manifest import NAME
from studio.sandbox import Overlay, ProcessSandbox, RunResult
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside

_install_locks: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()


async def install(
    sandbox: ProcessSandbox,
    folder: Path,
    plan: NpmInstallPlan,
    *,
    allowed_hosts: Sequence[str] = (),
    on_progress: Callable[[str], None],
    offline: bool = False,
    original: Path | None = None,
) -> str:
    """Install a plan's packages, and return a sentence for the creator.

    With `offline`, only the game's package cache is used.

    If `folder` is a copy, `original` is the game, which then stays read-only.
    """
    async with _install_locks.setdefault(folder, asyncio.Lock()):
        try:
            requirements = await asyncio.to_thread(read_requirements, folder, plan.project)
            await asyncio.to_thread(_check, requirements, plan)
            start = await _manager(sandbox, requirements, plan, on_progress, offline)
            command = await asyncio.to_thread(
                install_command, start, requirements, plan, allowed_hosts, offline
            )
            on_progress(f"Installing packages with {plan.manager}…")
            job = _Install(sandbox, requirements, plan, allowed_hosts, offline, original)
            return await job.carry_out(command, InstallProgress(on_progress))
        except OSError as error:
            raise StudioError(
                f"The packages could not be installed: {error.strerror or error}.",
                "Check that the disk has room and that the game’s folder can be changed.",
                code="install_failed",
            ) from error


def _check(requirements: Requirements, plan: NpmInstallPlan) -> None:
    planned = plan.manager, plan.lock_name, plan.lock == "created"
    is_same = packages_fingerprint(requirements.files.top, plan.project) == plan.fingerprint
    if not is_same or planned != (
        requirements.manager.title,
        requirements.lock_name,
        requirements.lock is None,
    ):
        raise StudioError(
            "The game’s list of packages has changed since this install was offered.",
            "Install again.",
            code="plan_outdated",
        )
    # Yarn 1 lets a workspace's stale lock pass; and npm would go online only to say the same.
    if plan.lock == "kept" and requirements.lock and requirements.misses(requirements.lock):
        raise outdated(plan.lock_name)


async def _manager(
    sandbox: ProcessSandbox,
    requirements: Requirements,
    plan: NpmInstallPlan,
    on_progress: Callable[[str], None],
    offline: bool,
) -> Launcher:
    start = await asyncio.to_thread(manager_command, requirements)
    if start is None and not offline:
        on_progress(f"Fetching {plan.manager}…")
        await fetch_manager(sandbox, requirements.files.top, requirements.manager, plan)
        start = await asyncio.to_thread(manager_command, requirements)
    if start is None:
        raise StudioError(
            f"This game needs {plan.manager}, which has not been fetched.",
            "Install the game’s packages.",
            code="not_cached" if offline else "install_failed",
        )
    return start


class _Install:
    def __init__(
        self,
        sandbox: ProcessSandbox,
        requirements: Requirements,
        plan: NpmInstallPlan,
        allowed: Sequence[str],
        offline: bool,
        original: Path | None,
    ) -> None:
        self._sandbox, self._requirements, self._plan = sandbox, requirements, plan
        self._allowed, self._offline, self._original = allowed, offline, original
        self._lock = join(requirements.top, plan.lock_name)
        self._manifest = join(requirements.top, requirements.member, NAME)
        self._note = UnfinishedInstall(requirements.files.top / requirements.top)

    async def carry_out(self, command: Launcher, progress: InstallProgress) -> str:
        backup = await asyncio.to_thread(ManifestBackup, self._requirements.files, self._guarded())
        was_unfinished = await asyncio.to_thread(self._note.holds)
        error = None
        try:
            await uninterrupted(asyncio.to_thread(self._begin))
            result = await self._attempt(command, progress)
            if result.exit_code:
                plan, hosts = self._plan, [*self._allowed, *self._plan.registries]
                kept = plan.lock_name if plan.lock == "kept" else ""
                error = failure(result, hosts, kept_lock=kept, offline=self._offline)
                raise error
        except BaseException:
            # These two are found before anything is unpacked.
            harmless = "no_such_package" if self._plan.add else "lock_outdated"
            intact = error is not None and error.code == harmless and not was_unfinished
            await uninterrupted(asyncio.to_thread(self._give_up, backup, intact))
            raise
        return await uninterrupted(asyncio.to_thread(self._finish, backup))

    def _guarded(self) -> list[str]:
        """List the files to back up before the install."""
        requirements = self._requirements
        paths = [join(requirements.top, name) for name in OWNERS]
        if requirements.manager.family == "berry":  # It tidies these as it goes.
            paths += [join(requirements.top, member, NAME) for member in requirements.manifests]
            paths.append(join(requirements.top, ".yarnrc.yml"))
            if not requirements.keeps_pnp:
                paths += [join(requirements.top, name) for name in (*PNP_FILES, ".pnp.loader.mjs")]
        return [*paths, self._manifest] if self._plan.add else paths

    def _begin(self) -> None:
        self._note.begin()
        if self._requirements.member not in self._requirements.manifests:
            write(self._requirements.files, self._manifest, b'{\n  "private": true\n}\n')

    async def _attempt(self, command: Launcher, progress: InstallProgress) -> RunResult:
        result, family = await self._run(command, progress), self._requirements.manager.family
        if result.exit_code and family == "npm" and is_about_peers(result):
            # Many games were made with an npm that let peer packages disagree.
            lenient = command._replace(argv=[*command.argv, "--legacy-peer-deps"])
            return await self._run(lenient, progress)
        if result.exit_code and family == "pnpm" and is_about_the_store(result):
            # pnpm adds nothing to packages from the creator's own store, so they are made anew.
            fresh = 'rm -rf "$0/node_modules" && exec "$@"'
            top = path_inside(self._requirements.files.top / self._requirements.top)
            return await self._run(
                command._replace(argv=["sh", "-c", fresh, top, *command.argv]), progress
            )
        return result

    async def _run(self, command: Launcher, progress: InstallProgress) -> RunResult:
        overlay = Overlay(
            writable_roots=[self._requirements.files.top],
            readable_roots=command.readable_roots,
            deny_write=[self._original] if self._original else [],
            intranet_domains=() if self._offline else self._plan.settings.patterns,
            allowed_domains=() if self._offline else self._allowed,
            offline=self._offline,
        )
        return await self._sandbox.run(
            command.argv,
            cwd=command.cwd,
            env=command.env,
            overlay=overlay,
            timeout=TIME_LIMIT,
            on_output=progress.feed,
            label="install",
        )

    def _give_up(self, backup: ManifestBackup, intact: bool) -> None:
        backup.restore()
        if intact:
            self._note.clear()
        else:
            self._note.fail()

    def _finish(self, backup: ManifestBackup) -> str:
        plan, requirements = self._plan, self._requirements
        may_change = [self._lock] * (plan.lock != "kept") + [self._manifest] * bool(plan.add)
        backup.restore(but=may_change)
        self._note.clear()
        names = [name[:80] for name in plan.names[:3]]
        if len(plan.names) > 3:
            names[2] = f"{len(plan.names) - 2} more packages"
        listed = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
        words = (
            f"{'Added' if plan.add else 'Installed'} {listed or 'no packages'} with {plan.manager}."
        )
        if backup.changed(self._lock):
            words += f" {plan.lock_name} was {plan.lock}."
        bun = next(
            (name for name in BUN_NAMES if requirements.files.has(join(requirements.top, name))),
            None,
        )
        if bun and plan.lock == "created":
            words += f" Playpen cannot use {bun}, so the versions may differ from those in it."
        return words
