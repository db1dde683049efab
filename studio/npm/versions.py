"""npm's version ranges, as far as it takes to tell that a version is plainly outside one."""

import re

Version = tuple[int, ...]

_RELEASE = re.compile(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.ASCII)
_BOUND = re.compile(r"(\^|~>?|[<>]=?|=)?v?((?:\d{1,9}|[xX*])(?:\.(?:\d{1,9}|[xX*])){0,2})")


def release(text: str) -> Version | None:
    """None for anything but three numbers, so also for a prerelease."""
    found = _RELEASE.fullmatch(text)
    return tuple(map(int, found.groups())) if found else None


def is_outside(version: str, wanted: str) -> bool:
    """False for whatever takes the registry to decide, such as a tag or an address."""
    numbers = release(version)
    if numbers is None or len(wanted) > 256:
        return False
    for choice in wanted.split("||"):
        choice = re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", choice)
        bounds = [_BOUND.fullmatch(each) for each in re.sub(r"([<>=^~]) +", r"\1", choice).split()]
        if not all(bounds) or all(_holds(numbers, *bound.groups("=")) for bound in bounds if bound):
            return False
    return True


def _holds(version: Version, sign: str, text: str) -> bool:
    given = tuple(map(int, re.findall(r"\d+", re.split(r"[xX*]", text)[0])))
    head = version[: len(given)]
    if sign[0] in "^~":
        fixed = 2 if sign[0] == "~" else next((i + 1 for i, n in enumerate(given) if n), 3)
        return head >= given and head[:fixed] == given[:fixed]
    return (
        ("=" in sign and head == given)
        or (sign[0] == "<" and head < given)
        or (sign[0] == ">" and head > given)
    )
