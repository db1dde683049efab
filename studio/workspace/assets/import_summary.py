"""What the creator is told after adding assets."""

from collections.abc import Mapping, Sequence

from studio.workspace.assets.names import printable

_NAMES_SHOWN = 3


def listed(paths: Sequence[str]) -> str:
    names = [printable(path.rpartition("/")[2]) for path in paths[:_NAMES_SHOWN]]
    if rest := len(paths) - len(names):
        names.append(f"{rest:,} more")
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def counted(paths: Sequence[str]) -> str:
    return listed(paths) if len(paths) == 1 else f"{len(paths):,} files"


def warnings(unusable: Mapping[str, str], left_out: Mapping[str, Sequence[str]]) -> list[str]:
    """Word the warnings from each unusable path's advice, and the names left out by reason."""
    by_advice: dict[str, list[str]] = {}
    for path, advice in unusable.items():
        by_advice.setdefault(advice, []).append(path)
    return [
        *(f"{listed(paths)}: {text}" for text, paths in by_advice.items()),
        *(f"Left out {listed(names)} ({why})." for why, names in left_out.items()),
    ]
