"""Makes what checkpoints cannot hold read-only to a run, and says why."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from studio.base.text import whole_text
from studio.games.checkpoints import LeftOut
from studio.games.checkpoints.exclusions import Cause
from studio.games.checkpoints.storage.trees import is_within, parents
from studio.sandbox import Violation

_MAX_MOUNTS = 300  # Each path takes one of a run's 900, and so does each folder above it.
_MAX_DEPTH = 16
_ADVICE: dict[Cause, str] = {
    "repository": "That holds even if you made it. Clone into $TMPDIR and copy the files that you "
    "need, or remove a new .git in the command that makes it. Only the creator can delete it now, "
    "in their file manager.",
    "large_place": "Nothing can be added to it. Ask for a smaller folder or a file that is already "
    "in it, or put the result in the game’s own folder and tell the creator where it is.",
    **dict.fromkeys(
        ("large", "no_room"),
        "That holds even if you made it. If it should go, ask the creator: their Rewind dialog "
        "offers to delete such a file if it appeared while a command ran.",
    ),
}
_BECAUSE = "is read-only, because checkpoints cannot hold"
_OTHER_ADVICE = "Work around it, or ask the creator to change it."


class UnsavedPaths:
    """The paths of one game that a run must not change."""

    def __init__(self, game: Path, left_out: Iterable[LeftOut] = ()) -> None:
        self._game = game
        self._unsaved = {each.path: each for each in left_out if each.is_read_only}
        # If there are too many, the folders that hold them take their place.
        self._paths = set(self._unsaved)
        deepest = max((path.count("/") + 1 for path in self._paths), default=0)
        for depth in range(min(deepest, _MAX_DEPTH), -1, -1):
            self._paths = {"/".join(path.split("/")[:depth]) for path in self._paths}
            if len(self._paths.union(*map(parents, self._paths))) <= _MAX_MOUNTS:
                break

    @property
    def denies(self) -> list[Path]:
        return [self._game / path for path in sorted(self._paths)]

    def covers(self, path: str) -> bool:
        """Tell whether a path, relative to the game, is read-only."""
        return "" in self._paths or is_within(path, self._paths)

    def why(self, path: str) -> str | None:
        """Tell the model why a path, relative to the game, is read-only, if it is."""
        if not self.covers(path):
            return None
        names = {path, *parents(path)}
        nearest = max(self._unsaved, key=lambda each: len(names & {each, *parents(each)}))
        unsaved, locked = self._unsaved[nearest], nearest if nearest in names else path
        return whole_text(
            f"{locked} {_BECAUSE} {nearest}: {unsaved.why}. "
            f"{_ADVICE.get(unsaved.cause, _OTHER_ADVICE)}"
        )

    def explain(self, violation: Violation) -> Violation:
        """Give a blocked write its real reason, if this is it."""
        path = relative_path(self._game, violation.target) if violation.kind == "write" else None
        why = path and self.why(path)
        return dataclasses.replace(violation, detail=why) if why else violation


class UnsavedRoot(UnsavedPaths):
    """An opened place that cannot be saved at all.

    It is opened only for reading, and not denied, so that what is opened inside it can be changed.
    """

    def __init__(self, root: Path, cause: Cause) -> None:
        super().__init__(root.parent, [LeftOut(root.name, cause, 0, ())])
        self.root = root

    @property
    def denies(self) -> list[Path]:
        return []


def is_for_unsaved(violation: Violation) -> bool:
    """Tell whether `UnsavedPaths.explain` gave a violation its reason, with the advice."""
    return _BECAUSE in violation.detail


def relative_path(game: Path, path: str) -> str | None:
    """Spell the file that a path leads to as checkpoints do. None if it is not in the game."""
    try:
        # On Windows, even looking at a path on another drive can call up a server.
        if (game / path).drive != game.drive:
            return None
        path = path if os.path.lexists(game / path) else path.replace("\\", "/")
        real = Path(os.path.realpath(game / path))
    except ValueError:
        return None
    return real.relative_to(game).as_posix() if game in real.parents else None
