"""What an install would do, for the creator to agree to."""

import asyncio
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.game_files import join
from studio.npm.registries import Registries, ask_machine
from studio.runtimes.interface import InstallPlan
from studio.runtimes.web.npm.hosts import named_hosts
from studio.runtimes.web.npm.lock_files import OWNERS
from studio.runtimes.web.npm.manager_store import is_available
from studio.runtimes.web.npm.readiness import packages_fingerprint
from studio.runtimes.web.npm.requirements import Requirements, read_requirements
from studio.runtimes.web.project import Project
from studio.runtimes.web.project.manifest import NAME
from studio.runtimes.web.project.workspaces import is_workspace

MAX_ADDED = 50
MAX_OTHER_HOSTS = 30  # More than a creator can weigh on one card.

_NAME = r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*"
_RANGE = r"[\w^~<>=*][\w.^~<>=*|+ -]*"
_ADDITION = re.compile(rf"{_NAME}(?:@{_RANGE})?", re.ASCII | re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(tgz|tar|tar\.gz) *$", re.IGNORECASE)  # Managers take it for a file.


@dataclass(frozen=True)
class NpmInstallPlan(InstallPlan):
    add: tuple[str, ...] = ()
    dev: bool = False
    fingerprint: str = ""
    """A digest of the packages that were asked for when the plan was made."""
    project: Project = field(default=Project("empty"), repr=False)
    settings: Registries = field(default=Registries("", {}, ""), repr=False)


async def plan_install(
    folder: Path,
    project: Project,
    *,
    add: Sequence[str] = (),
    dev: bool = False,
    update_lock: bool = False,
) -> NpmInstallPlan:
    """Work out what an install would do, changing nothing. Raises StudioError.

    `add` takes registry names, each with a version or range or without.
    """
    _check_additions(add)
    requirements = await asyncio.to_thread(read_requirements, folder, project)
    await asyncio.to_thread(_check_files, requirements)
    if not requirements.manifests and not add:
        raise StudioError(
            "This game has no package.json, so there are no packages to install.",
            "If it needs some, ask the agent to add them.",
            code="no_manifest",
        )
    await asyncio.to_thread(_check_siblings, requirements)
    settings, node = await ask_machine(requirements.files.top, requirements.manager.command)
    if node < (oldest := requirements.manager.node_needed):
        raise StudioError(
            f"{requirements.manager.title} needs Node.js {'.'.join(map(str, oldest))} "
            f"or newer, and this computer has {'.'.join(map(str, node))}.",
            "Install a newer Node.js.",
            code="node_too_old",
        )
    named = await asyncio.to_thread(named_hosts, requirements)
    others = [
        host for host in named if host not in settings.hosts and not settings.is_default(host)
    ]
    if len(others) > MAX_OTHER_HOSTS:
        raise StudioError(
            f"This game’s packages come from {len(others)} sites; the limit is {MAX_OTHER_HOSTS}.",
            "Ask the agent to take them from the registry.",
            code="too_many_sites",
        )
    own_first = sorted(requirements.manifests, key=lambda path: path != requirements.member)
    declared = (name for path in own_first for name in requirements.manifests[path].packages)
    return NpmInstallPlan(
        manager=requirements.manager.title,
        fetches_manager=not await asyncio.to_thread(is_available, requirements),
        registries=settings.hosts,
        other_hosts=tuple(others),
        names=tuple(dict.fromkeys(add or declared)),
        lock_name=requirements.lock_name,
        lock="created" if not requirements.lock else "updated" if add or update_lock else "kept",
        add=tuple(add),
        dev=dev,
        fingerprint=await asyncio.to_thread(packages_fingerprint, folder, project),
        project=project,
        settings=settings,
    )


def _check_additions(add: Sequence[str]) -> None:
    if isinstance(add, str) or len(add) > MAX_ADDED:
        raise StudioError(f"Give a list of at most {MAX_ADDED} packages.", code="bad_package_name")
    for each in add:
        if len(each) > 256 or not _ADDITION.fullmatch(each) or _ARCHIVE.search(each):
            raise StudioError(
                f"{each[:80]!r} is not the name of a package in the registry.",
                "Give a name such as three or three@^0.170.0, and no address, path or flag.",
                code="bad_package_name",
            )


def _check_files(requirements: Requirements) -> None:
    for folder in {requirements.top, join(requirements.top, requirements.member)}:
        listing = requirements.files.listing(folder)
        for name in {NAME, *OWNERS}.intersection([*listing.files, *listing.folders]):
            path = join(folder, name)
            start = requirements.files.read(path, 4)
            if start is None or b"\0" in start:
                why = (
                    "is not an ordinary file in the game"
                    if start is None
                    else "is not saved as UTF-8"
                )
                raise StudioError(
                    f"{path} {why}, so a package manager cannot read it.",
                    "Ask the agent to fix it.",
                    code="bad_manifest" if name == NAME else "bad_lock",
                )


def _check_siblings(requirements: Requirements) -> None:
    """Refuse a game that takes a package from outside its folder."""
    alone = not is_workspace(requirements.files, requirements.top)
    for folder, name, spec in requirements.required():
        path = re.match(r"(?:file:|link:|portal:|(?=\.\./))(.*)", spec)
        place = posixpath.normpath(join(requirements.top, folder, path[1])) if path else ""
        if (alone and spec.startswith(("workspace:", "catalog:"))) or place.split("/")[0] == "..":
            raise StudioError(
                f"This game takes “{name[:80]}” from a larger project around its folder, and "
                "Playpen sees nothing outside the folder that you opened.",
                "Open the folder of the whole project instead.",
                code="outside_workspace",
            )
