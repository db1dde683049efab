"""The games that the studio knows. A game is any folder, and nothing is written into it."""

import contextlib
import os
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.sqlite.database import Database
from studio.base.text import whole_text
from studio.files.names import windows_objection
from studio.games.access.permits import Permits
from studio.games.library import backup_index
from studio.games.library.folder_identity import UNKNOWN, first_mark_of, is_certain, mark_of
from studio.games.library.forbidden_roots import forbidden_roots, holds
from studio.sandbox.host.locations import copies_folder

DEFAULT_ROOT = "AI Games"
MAX_NAME = 80

_LOST = "lost"  # A mark that no folder has.
_JOINERS = "\u200c\u200d"  # Unprintable, but part of some scripts' words and of emoji.
_FILE_NAME_BYTES = 200  # Of the 255 that a disk takes, so that an ending fits.

MIGRATIONS = (
    (
        """CREATE TABLE games (
            id TEXT PRIMARY KEY, folder BLOB NOT NULL UNIQUE, opened REAL NOT NULL)""",
    ),
    (
        """CREATE TABLE permits (
            game TEXT NOT NULL, kind TEXT NOT NULL, target TEXT NOT NULL,
            PRIMARY KEY (game, kind, target))""",
    ),
    ("CREATE TABLE places (name TEXT PRIMARY KEY, folder BLOB NOT NULL)",),
    (
        # A game is `displaced` once another game has its path.
        """CREATE TABLE marked (
            id TEXT PRIMARY KEY, folder BLOB NOT NULL, opened REAL NOT NULL,
            title TEXT NOT NULL DEFAULT '', mark TEXT NOT NULL DEFAULT '',
            removed INTEGER NOT NULL DEFAULT 0, displaced INTEGER NOT NULL DEFAULT 0)""",
        "INSERT INTO marked (id, folder, opened) SELECT id, folder, opened FROM games",
        "DROP TABLE games",
        "ALTER TABLE marked RENAME TO games",
        "CREATE UNIQUE INDEX one_game_a_folder ON games (folder) WHERE NOT displaced",
    ),
)


class Game(NamedTuple):
    id: str
    folder: Path
    opened: float
    title: str = ""
    """The name that the creator gave it, if any."""
    mark: str = UNKNOWN

    @property
    def name(self) -> str:
        return self.title or whole_text(self.folder.name)

    @property
    def file_name(self) -> str:
        """The game's name in a form that any disk takes."""
        name = " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", self.name).split())
        name = name.encode()[:_FILE_NAME_BYTES].decode(errors="ignore").strip(". ")
        return f"Game {name}".strip() if not name or windows_objection(name) else name

    def is_there(self) -> bool:
        """Tell whether the game's own folder is at its path, and not another one or none."""
        found = mark_of(self.folder)
        return found is not None and self.mark in (UNKNOWN, found)

    def check_there(self) -> None:
        """Raise StudioError unless the game's own folder is at its path."""
        game_folder(self.folder)
        if not self.is_there():
            raise StudioError(
                f"Another folder has taken the place of “{self.name}” at {self.folder}.",
                "Go back to your games, and locate it there.",
                code="no_folder",
            )

    @property
    def thumbnail(self) -> Path:
        return data_folder("thumbnails") / f"{self.id}.png"

    @property
    def saves(self) -> Path:
        """Where the preview keeps what the game stores in the browser."""
        return data_folder("saves", self.id)


class Library:
    """The list of games, kept in `library.db`."""

    def __init__(self) -> None:
        self._database = Database("library.db", MIGRATIONS, backup_index.repair_rows)
        if self._database.is_new:
            backup_index.restore(self._database.query)

    def close(self) -> None:
        self._database.close()

    def games(self) -> list[Game]:
        """List one game for each folder, last opened first.

        Removed games are included, as their folders are still untrusted.
        """
        return self._where("NOT displaced")

    def listed(self) -> list[Game]:
        """List the games that the creator sees, last opened first. Some may have no folder."""
        return self._where("NOT removed")

    def get(self, game_id: str) -> Game:
        return self._where("id = ?", game_id)[0]

    def games_root(self) -> Path:
        """Return the folder in which new games are made."""
        for (folder,) in self._database.query("SELECT folder FROM places WHERE name = 'games'"):
            return Path(os.fsdecode(folder))
        return Path.home() / DEFAULT_ROOT

    def set_games_root(self, folder: Path) -> None:
        """Choose where new games are made.

        Every folder in it counts as a game, so one that holds other things gets a subfolder.
        """
        real = Path(os.path.realpath(folder))
        games = {game.folder for game in self.games()}
        try:
            if real.name != DEFAULT_ROOT and not games.issuperset(real.iterdir()):
                real /= DEFAULT_ROOT
            check_place(real)
            real.mkdir(exist_ok=True)
        except OSError as error:
            message = f"{real} cannot hold your games: {error.strerror}."
            raise StudioError(message, "Choose another folder.", code="bad_folder") from None
        self._database.query("INSERT OR REPLACE INTO places VALUES ('games', ?)", os.fsencode(real))
        backup_index.keep(self._database.query)

    def permits(self, game: Game) -> Permits:
        return Permits(self._database, game.id)

    def open(self, folder: Path, *, is_new: bool = False) -> Game:
        """Return the game in a folder, adding it if it is unknown.

        A game that was removed or has moved comes back. Another folder at its path is another game.
        """
        real = game_folder(folder)
        try:
            return self._open(real, is_new)
        except StudioError as error:
            if error.code != "data_mended":
                raise
        return self._open(real, is_new)

    def _open(self, real: Path, is_new: bool) -> Game:
        mark = first_mark_of(real)
        with self._database.transaction():
            self._respell(real)
            game_id = None if is_new else self._known(real, mark)
            if game_id is None:
                game_id = os.urandom(8).hex()
                self._database.query(
                    "INSERT INTO games (id, folder, opened, displaced) VALUES (?, '', 0, 1)",
                    game_id,
                )
            self._place(game_id, real, mark)
            self._database.query(
                "UPDATE games SET opened = ?, removed = 0 WHERE id = ?", time.time(), game_id
            )
        return self._changed(game_id)

    def rename(self, game: Game, name: str) -> Game:
        """Rename a game. Its folder keeps its own, so nothing that knows the path breaks."""
        words = name[: MAX_NAME * 4].split()
        title = "".join(c for c in " ".join(words) if c.isprintable() or c in _JOINERS).strip()
        if not title.strip(f" {_JOINERS}") or len(title) > MAX_NAME or len(name) > MAX_NAME * 4:
            raise StudioError(f"A name has 1 to {MAX_NAME} characters.", code="bad_name")
        self._database.query("UPDATE games SET title = ? WHERE id = ?", title, game.id)
        return self._changed(game.id)

    def set_removed(self, game: Game, removed: bool) -> None:
        """Take a game off the list, or put it back. Its folder, chats and checkpoints stay."""
        self._database.query("UPDATE games SET removed = ? WHERE id = ?", removed, game.id)
        self._changed(game.id)

    def note_missing(self, game: Game) -> None:
        """Record that a game's folder has gone.

        With no mark to go by, whatever appears at its path later must count as another.
        """
        self._database.query(
            "UPDATE games SET mark = ? WHERE id = ? AND mark = ?", _LOST, game.id, UNKNOWN
        )
        if game.mark == UNKNOWN:
            self._changed(game.id)

    def relocate(self, game: Game, folder: Path) -> Game:
        """Point a game at another folder.

        Its history goes with it. Its permits do only if this is certainly the same folder.
        """
        real = game_folder(folder)
        mark = first_mark_of(real)
        with self._database.transaction():
            others = self._where("folder = ? AND NOT removed AND id != ?", bytes(real), game.id)
            if taken := next((each for each in others if each.is_there()), None):
                raise StudioError(
                    f"That folder is already in your games, as “{taken.name}”.",
                    "Remove that one from the list first, or choose another folder.",
                    code="bad_folder",
                )
            if not is_certain(mark) or mark != game.mark:
                self._database.query("DELETE FROM permits WHERE game = ?", game.id)
            self._place(game.id, real, mark)
        return self._changed(game.id)

    def _changed(self, game_id: str) -> Game:
        backup_index.keep(self._database.query)
        return self.get(game_id)

    def _respell(self, real: Path) -> None:
        """Correct the path of a game that was recorded in other letter case than its folder has."""
        for game in self.games():
            is_alike = game.folder != real and str(game.folder).casefold() == str(real).casefold()
            if is_alike and real_path(game.folder) == real:
                query = "UPDATE OR IGNORE games SET folder = ? WHERE id = ?"
                self._database.query(query, bytes(real), game.id)

    def _known(self, real: Path, mark: str) -> str | None:
        """Return the id of the game that this folder is, if it is a known one."""
        rows = self._database.query(
            "SELECT id FROM games WHERE folder = ?1 AND "
            "iif(mark = ?3, NOT removed AND NOT displaced, mark = ?2) "
            "ORDER BY displaced, removed, opened DESC",
            *(bytes(real), mark, UNKNOWN),
        )
        if rows:
            return str(rows[0][0])
        alike = self._where("mark = ?", mark) if is_certain(mark) else []
        return next((game.id for game in alike if not game.is_there()), None)

    def _place(self, game_id: str, real: Path, mark: str) -> None:
        """Give a game this folder, displacing any other game that had the path."""
        self._database.query(
            "UPDATE games SET displaced = 1, mark = iif(mark IN (?3, ?4), ?5, mark) "
            "WHERE folder = ?1 AND id != ?2",
            *(bytes(real), game_id, UNKNOWN, mark, _LOST),
        )
        self._database.query(
            "UPDATE games SET folder = ?, mark = ?, displaced = 0 WHERE id = ?",
            *(bytes(real), mark, game_id),
        )

    def _where(self, condition: str, *values: object) -> list[Game]:
        rows = self._database.query(
            f"SELECT id, folder, opened, title, mark FROM games WHERE {condition} "
            "ORDER BY opened DESC",
            *values,
        )
        return [Game(game_id, Path(os.fsdecode(path)), *rest) for game_id, path, *rest in rows]


def games_root() -> Path:
    with contextlib.closing(Library()) as library:
        return library.games_root()


def game_folder(folder: Path) -> Path:
    """Return the real path of a folder that may be a game. Raises StudioError."""
    real = real_path(folder)
    if not os.path.isdir(real):
        what = "is not a folder" if os.path.exists(real) else "does not exist"
        raise StudioError(f"{folder} {what}.", "Choose the folder of a game.", code="no_folder")
    check_place(real)
    return real


def real_path(folder: Path) -> Path:
    """Return the one spelling of a folder, so that it is one game however it is named."""
    real = os.path.realpath(os.path.expanduser(folder))
    if sys.platform == "darwin":  # There `realpath` keeps the letter case that it was given.
        import fcntl

        with contextlib.suppress(OSError):
            descriptor = os.open(real, os.O_RDONLY | os.O_DIRECTORY)
            try:
                spelt = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
                real = os.fsdecode(spelt.partition(b"\0")[0])
            finally:
                os.close(descriptor)
    elif sys.platform == "linux":  # So it does here, on a disk such as exFAT.
        return _as_listed(Path(real))
    return Path(real)


def _as_listed(real: Path) -> Path:
    """Spell each name of a path as its folder lists it."""
    if real == real.parent:
        return real
    parent, name = _as_listed(real.parent), real.name
    if name.swapcase() != name and os.path.lexists(parent / name.swapcase()):
        with contextlib.suppress(OSError):
            if name not in (names := os.listdir(parent)):
                name = next((each for each in names if each.casefold() == name.casefold()), name)
    return parent / name


def check_place(real: Path) -> None:
    """Refuse a folder that holds too much else for an agent to be given it."""
    data, home = data_folder().resolve(), Path.home().resolve()
    wide = (Path(os.path.realpath(each)) for each in forbidden_roots(sys.platform, home, real))
    is_studios = holds(data, real) or holds(Path(copies_folder()).resolve(), real)
    if holds(real, home):
        what = "your home folder"
    elif is_studios or any(holds(real, each) for each in (data, *wide)):
        what = "files that are not a game’s"
    else:
        return
    raise StudioError(
        f"{real} cannot be a game: it holds {what}.",
        "Choose a folder that holds only the game.",
        code="bad_folder",
    )
