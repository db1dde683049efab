"""Decides whether a blocked site or folder may be put to the creator at all.

A card must never be a way to what is secret, denied, far wider than the need, or run by the system.
"""

import os
from pathlib import Path

from studio.base.errors import StudioError
from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.restrictions import ApprovedOverlay, Restrictions
from studio.games.access.sites import site_of
from studio.games.library.library import check_place, games_root
from studio.guard.answers import AccessRequest
from studio.sandbox import Refused, Violation
from studio.sandbox.host.protection import is_protected
from studio.sandbox.host.search_path import toolchain_folders

_SYSTEM = (
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/opt",
    "/proc",
    "/run",
    "/sbin",
    "/sys",
    "/usr",
)
_MAX_ENTRIES = 20_000
_STARTS_PROGRAMS = ("Library", "AppData")  # In the home folder, beside every name with a dot.


def request_behind(violation: Violation) -> AccessRequest | None:
    """Name the access that would have avoided a violation, if there is one."""
    if violation.kind == "network":
        return AccessRequest("site", violation.target.removesuffix(":80").removesuffix(":443"))
    if violation.kind == "read" or violation.kind == "write":
        return AccessRequest(violation.kind, violation.target)
    return None


def resolve_request(
    need: AccessRequest, game: Path, restrictions: Restrictions
) -> AccessRequest | None:
    """Return the one spelling of what would really be opened, or None if it cannot be offered.

    This blocks.
    """
    if need.kind == "site":
        text = need.target.strip()
        site = site_of(text if "://" in text else f"https://{text}")
        return AccessRequest("site", site) if site and not restrictions.denies_site(site) else None
    try:
        path = Path(os.path.realpath(game / os.path.expanduser(need.target)))
        if path.is_relative_to(game):  # There a yes lifts a rule, and so opens all that it covers.
            rules = asking_rules(AccessRequest(need.kind, str(path)), restrictions)
            widest = min((os.path.realpath(rule) for _, rule in rules), key=len, default=None)
            return AccessRequest(need.kind, max(widest, str(game), key=len)) if widest else None
        if need.kind == "write" and not path.exists():
            path = path.parent
        if not (path.is_dir() or path.is_file()):
            return None
        check_place(path)
    except (StudioError, OSError, ValueError):
        return None
    if games_root().resolve().is_relative_to(path) or (
        need.kind == "write" and _could_run_outside(path)
    ):
        return None
    return AccessRequest(need.kind, str(path))


def asking_rules(need: AccessRequest, restrictions: Restrictions) -> set[tuple[str, str]]:
    """Find the ask rules over a real path and, if there are any, those of its kind below it."""
    rules = [("read", each) for each in restrictions.ask_read]
    rules += [("write", each) for each in restrictions.ask_write if need.kind == "write"]
    real = {rule: Path(os.path.realpath(rule[1])) for rule in rules}
    above = {rule for rule in rules if Path(need.target).is_relative_to(real[rule])}
    below = {r for r in rules if r[0] == need.kind and real[r].is_relative_to(need.target)}
    return above and above | below


async def would_open(need: AccessRequest, sandbox: GameSandbox) -> bool:
    """Try the opening in the sandbox itself, which knows every secret path and every deny."""
    if need.kind == "site" or not os.path.lexists(need.target):
        return True
    roots = [os.path.realpath(need.target)]
    overlay = ApprovedOverlay(
        readable_roots=roots,
        writable_roots=roots if need.kind == "write" else (),
        asked=frozenset(asking_rules(need, sandbox.restrictions())),
    )
    try:
        result = await sandbox.run("true", overlay=overlay, label="trial opening")
    except Refused:
        return False
    return not any(each.kind == "overruled" and each.target in roots for each in result.violations)


def _could_run_outside(path: Path) -> bool:
    """Say whether what is written there could later run outside the sandbox."""
    home = Path.home().resolve()
    below_home = path.relative_to(home).parts if path.is_relative_to(home) else ("",)
    return (
        any(name.startswith(".") for name in path.parts)
        or _holds_settings_that_run(path)
        or below_home[0] in _STARTS_PROGRAMS
        or any(path.is_relative_to(os.path.realpath(each)) for each in _SYSTEM)
        or any(
            Path(each).is_relative_to(path) or path.is_relative_to(each)
            for each in map(os.path.realpath, toolchain_folders())
        )
    )


def _holds_settings_that_run(folder: Path) -> bool:
    """Say whether a folder has protected names below its top, where no sandbox guards them.

    A folder that is too big to search counts as having them.
    """
    seen = 0
    for above, folders, files in os.walk(folder):
        seen += len(folders) + len(files)
        names = (name for name in (*folders, *files) if name != "HEAD")
        if seen > _MAX_ENTRIES or (above != str(folder) and any(map(is_protected, names))):
            return True
        folders[:] = [name for name in folders if name != "node_modules" and not is_protected(name)]
    return False
