"""The journal entry of one run: all that is needed to clean up after it, even after a crash."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..policy.paths import inside

VERSION = 1


@dataclass
class GameRecord:
    """One game, as it was when the run began."""

    trusted: list[str] = field(default_factory=list)
    """Protected paths that no live run can have made."""
    inherited: list[str] = field(default_factory=list)
    """Protected paths that appeared while an earlier run, still live, could write here."""
    git_folder: str | None = None
    """The repository, if this run may write in it."""
    can_write: bool = True
    """False if the run can write only further down, and so cannot add a protected name."""
    inode: int = 0
    """By which the folder is found if the creator renames it."""


@dataclass
class RunRecord:
    """What one run could change, and the placeholders that were made for it."""

    games: dict[str, GameRecord] = field(default_factory=dict)
    games_root: str | None = None
    """Set if the run can make new games there."""
    links: dict[str, str] = field(default_factory=dict)
    """Links that lead to denied paths, with their texts. Linux cannot mount on a link."""
    placeholders: list[str] = field(default_factory=list)
    unreported: list[dict[str, Any]] = field(default_factory=list)
    """The violations of crashed runs that were finished when no run was there to tell of them."""

    def moved(self, old: str, new: str) -> "RunRecord":
        """Return a copy in which the paths below `old` lie below `new`."""

        def translated(value: Any) -> Any:
            if isinstance(value, dict):
                return {translated(key): translated(each) for key, each in value.items()}
            if isinstance(value, list):
                return [translated(each) for each in value]
            return (
                new + value[len(old) :] if isinstance(value, str) and inside(value, old) else value
            )

        record = self.decode(json.dumps(translated(json.loads(self.encode()))).encode())
        record.links = {translated(link): text for link, text in self.links.items()}
        return record

    def encode(self) -> bytes:
        return json.dumps({"version": VERSION, **vars(self)}, default=vars).encode()

    @classmethod
    def decode(cls, data: bytes) -> "RunRecord":
        """Parse a record.

        Raises ValueError for a half-written one, and KeyError for one of another version.
        """
        fields = json.loads(data)
        if fields.pop("version") != VERSION:
            raise KeyError("version")
        games = {
            game: GameRecord(**game_record) for game, game_record in fields.pop("games").items()
        }
        return cls(games=games, **fields)
