"""What the creator has allowed permanently for one game. It is kept outside the game."""

from typing import Literal

from studio.base.sqlite.database import Database

Kind = Literal["page_site", "scripts", "site", "read", "write"]


class Permits:
    def __init__(self, database: Database, game_id: str) -> None:
        self._database, self._game = database, game_id

    def of(self, kind: Kind) -> tuple[str, ...]:
        rows = self._database.query(
            "SELECT target FROM permits WHERE game = ? AND kind = ? ORDER BY 1", self._game, kind
        )
        return tuple(target for (target,) in rows)

    def give(self, kind: Kind, target: str = "") -> None:
        self._database.query(
            "INSERT OR IGNORE INTO permits VALUES (?, ?, ?)", self._game, kind, target
        )

    def take_back(self, kind: Kind, target: str = "") -> None:
        self._database.query(
            "DELETE FROM permits WHERE game = ? AND kind = ? AND target = ?",
            *(self._game, kind, target),
        )
