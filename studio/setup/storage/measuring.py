"""Measures what the studio keeps. The calls block, and belong in a thread."""

import contextlib
import os
import stat
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from studio.base.errors import StudioError
from studio.chat.store.chat_store import ChatStore
from studio.engines.external.catalogue import title_of
from studio.games.library import Game
from studio.guard.wording import visible
from studio.sandbox import SandboxError
from studio.sandbox.host.agent_homes import agent_homes
from studio.sandbox.host.locations import copies_folder, locations, package_cache, tools_folder
from studio.sandbox.host.recovery import quarantined
from studio.workspace.outside.places import place_stored_in

Kind = Literal[
    "checkpoints", "chats", "playtests", "candidates", "caches", "saves", "quarantine", "programs"
]

_GONE = "A game that is no longer in your list"


class StorageItem(NamedTuple):
    """Something that can be deleted by itself."""

    name: str
    size: int
    path: Path
    game: Game | None = None
    key: str = ""
    """A quarantined item's id, or an agent's engine."""


class StorageGroup(NamedTuple):
    """All that is stored of one kind."""

    kind: Kind
    size: int
    """The bytes in all, including what cannot be deleted from here."""
    parts: tuple[StorageItem, ...]
    """What can be deleted, largest first."""


class Measurer:
    def __init__(self, games: Sequence[Game]) -> None:
        self._games, self._data = {game.id: game for game in games}, Path(locations().data)
        self._stopped = threading.Event()

    def stop(self) -> None:
        """Stop measuring, from any thread. What is being measured then comes out too small."""
        self._stopped.set()

    def measure(self, kind: Kind) -> StorageGroup:
        """Measure one kind of storage. Raises StudioError."""
        if kind == "chats":
            return self._chats()
        listers: dict[Kind, Callable[[], Iterator[StorageItem]]] = {
            "caches": self._caches,
            "quarantine": self._quarantine,
            "programs": self._programs,
        }
        found = listers[kind]() if kind in listers else self._by_game(self._data / kind)
        parts = [each for each in found if each.size or kind == "quarantine"]
        size = sum(each.size for each in parts)
        if kind == "programs":
            size += self._size(Path(tools_folder(), "node"))
        return StorageGroup(kind, size, tuple(sorted(parts, key=lambda each: -each.size)))

    def _by_game(self, folder: Path) -> Iterator[StorageItem]:
        for path in _folders_in(folder):
            game, place = self._games.get(path.name), place_stored_in(path)
            name = game.name if game else visible(str(place.path)) if place else _GONE
            yield StorageItem(name, self._size(path), path, game)

    def _caches(self) -> Iterator[StorageItem]:
        games = {Path(package_cache(str(game.folder))): game for game in self._games.values()}
        for path in _folders_in(Path(package_cache("")).parent):
            game = games.get(path)
            yield StorageItem(game.name if game else _GONE, self._size(path), path, game)
        yield from self._by_game(Path(copies_folder()))
        managers = Path(locations().cache, "managers")
        yield StorageItem("Yarn and pnpm", self._size(managers), managers)

    def _quarantine(self) -> Iterator[StorageItem]:
        try:
            items = quarantined()
        except (SandboxError, OSError) as error:
            raise StudioError(f"The quarantine could not be read: {error}") from None
        for item in items:
            was, kept = Path(item.path), Path(item.kept_at)
            game = next((g for g in self._games.values() if was.is_relative_to(g.folder)), None)
            name = f"{was.relative_to(game.folder)} from {game.name}" if game else item.path
            yield StorageItem(visible(name), self._size(kept), kept, game, item.id)

    def _programs(self) -> Iterator[StorageItem]:
        for path in _folders_in(Path(tools_folder(), "engines")):
            with contextlib.suppress(StudioError):
                yield StorageItem(title_of(path.name), self._size(path), path, key=path.name)

    def _chats(self) -> StorageGroup:
        with contextlib.closing(ChatStore()) as store:
            query = store.database.query
            chats = dict(query("SELECT id, deleted IS NOT NULL FROM sessions"))
            deleted = "WHERE session IN (SELECT id FROM sessions WHERE deleted IS NOT NULL)"
            [(spare,)] = query(
                f"SELECT (SELECT total(length(body)) FROM events {deleted})"
                f" + (SELECT total(length(data)) FROM files {deleted})"
            )
        size = sum(self._size(self._data / name) for name in ("chats.db", "chats.db-wal"))
        for home in agent_homes():
            if (chat := home.name.partition("-")[0]) in chats:
                size += (taken := self._size(home))
                spare += taken * chats[chat]
        count = sum(chats.values())
        part = StorageItem(f"{count} deleted chat{'s' * (count > 1)}", int(spare), self._data)
        return StorageGroup("chats", size, (part,) if count else ())

    def _size(self, top: Path) -> int:
        """Add up the files under a path.

        Follow no link, open no file, and count hard links once.
        """
        total, waiting, linked = 0, [str(top)], set()
        while waiting and not self._stopped.is_set():
            with contextlib.suppress(OSError):
                found = os.lstat(path := waiting.pop())
                if stat.S_ISDIR(found.st_mode):
                    waiting += [os.path.join(path, name) for name in os.listdir(path)]
                elif found.st_ino not in linked:
                    total += found.st_size
                    if found.st_nlink > 1:
                        linked.add(found.st_ino)
        return total


def _folders_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(each.path) for each in entries if each.is_dir(follow_symlinks=False)]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StudioError(f"{folder} could not be measured: {error.strerror}.") from None
