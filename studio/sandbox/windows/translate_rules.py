"""Turns a sandbox's rules into the guest's paths. The calls block."""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

from ..enforcer import SandboxConfig
from ..environment import CA_VARIABLES
from ..errors import SetupProblem
from ..host.interpreter import own_code
from ..host.locations import locations
from ..policy.paths import StrPath, absolute, inside_any
from ..policy.rules import PathRules
from ..policy.secret_paths import known_secrets
from . import machine
from .distribution import Distribution
from .secrets import INTEROP_FOLDERS, profile_secrets


def rules_inside(linux: Distribution, rules: PathRules) -> PathRules:
    """Translate path rules for the guest.

    A root that WSL cannot see raises SetupProblem. A deny there is dropped, as nothing reaches it.
    """
    writable = tuple(map(linux.inside, rules.writable))
    code = [path for path in _reachable(linux, own_code()) if inside_any(path, writable)]
    return PathRules(
        tuple(map(linux.inside, rules.readable)),
        writable,
        tuple(_reachable(linux, rules.deny_read)),
        (*_reachable(linux, rules.deny_write), *code),
    )


def config_inside(linux: Distribution, config: SandboxConfig) -> dict[str, Any]:
    """Translate a sandbox's config to the arguments of the guest's `open`."""

    def optional(path: StrPath | None) -> str | None:
        return None if path is None else linux.inside(absolute(path))

    games_root = _reachable(linux, filter(None, [config.games_root]))
    certificates = {
        name: found[0]
        for name in CA_VARIABLES
        if (value := os.environ.get(name)) and (found := _reachable(linux, [value]))
    }
    return {
        "paths": rules_inside(linux, config.paths),
        "private": _reachable(linux, [*config.secret_paths, *locations()], links_too=True),
        "secrets": _secrets(linux),
        "games_root": games_root[0] if games_root else None,
        "other_games": _reachable(linux, config.other_games),
        "scratch_dir": optional(config.scratch_dir),
        "own_home": optional(config.own_home),
        "path": linux.path,
        "drives": list(linux.layout.drives.values()),
        "variables": certificates,
    }


def _secrets(linux: Distribution) -> dict[str, str]:
    """List the Windows profile's secrets, and those that a variable such as CODEX_HOME moved."""
    moved = {*known_secrets([], os.environ)} - {*known_secrets([], {})}
    listed = [(each.path, each.reason) for each in moved if each.owner != "studio"]
    reasons = dict.fromkeys(INTEROP_FOLDERS, "the sockets that lead to Windows")
    for path, reason in (*listed, *profile_secrets(os.environ)):
        reasons |= dict.fromkeys(_reachable(linux, [path], links_too=True), reason)
    return reasons


def _reachable(
    linux: Distribution, paths: Iterable[StrPath], *, links_too: bool = False
) -> list[str]:
    """Translate the paths that WSL can see, and drop the rest."""
    found = []
    for path in map(absolute, paths):
        for spelling in (path, machine.real(path)) if links_too else (path,):
            with contextlib.suppress(SetupProblem):
                found.append(linux.inside(spelling))
    return list(dict.fromkeys(found))
