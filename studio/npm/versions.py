"""Versions of packages, and npm's ranges of them."""

import re

Version = tuple[int, ...]

_RELEASE = re.compile(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.ASCII)
_MAX_RANGE = 256  # Characters. A game's package.json must not keep a pattern busy for long.


def release(text: str) -> Version | None:
    """Parse a version of three numbers. Return None for anything else, even a prerelease."""
    found = _RELEASE.fullmatch(text)
    return tuple(map(int, found.groups())) if found else None


def is_outside(version: str, wanted: str) -> bool:
    """Tell whether a release is plainly outside one of npm's ranges.

    It is not if the registry has to decide, as for a tag or an address.
    """
    numbers = release(version)
    if numbers is None or len(wanted) > _MAX_RANGE:
        return False
    import nodesemver  # Late: it compiles its patterns as it loads.

    try:
        return not nodesemver.make_range(wanted, loose=False).test(".".join(map(str, numbers)))
    except ValueError:
        return False
