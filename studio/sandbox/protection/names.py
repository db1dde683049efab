"""The protected names in a game's root, and how to find them without listing a huge folder."""

import os
import re
import struct
import sys

from ..policy.paths import join

AGENT_SETTINGS = "editors and agents run what it says, outside the sandbox"
QUARANTINED = "quarantined-"

SETTINGS_NAMES = (
    *(".claude", ".mcp.json", ".codex", ".opencode", "opencode.json", "opencode.jsonc"),
    *(".agents", ".vscode", ".idea", ".envrc"),
)
# With these, git takes the game's root itself for a repository and obeys a `config` there.
_BARE_REPOSITORY, _BARE_PARTS = "HEAD", ("refs", "commondir")
_PROTECTED = {*SETTINGS_NAMES, ".git", "head"}

_LARGE = 512  # Entries; listing more than these at every run would show in its start time.
_IN_MOVED_TO, _IN_CREATE, _IN_DELETE_SELF, _IN_MOVE_SELF = 0x80, 0x100, 0x400, 0x800
_EVENT = struct.Struct("iIII")


def is_protected(name: str) -> bool:
    """Say whether a name is protected, in any case: a game may move to a disk that ignores it."""
    return name.casefold() in _PROTECTED


def is_quarantined(name: str) -> bool:
    """Say whether a name is one that `quarantine.take` gives to what it moves out of a game."""
    return name.startswith(QUARANTINED) and bool(re.fullmatch(QUARANTINED + "[0-9a-f]{12}", name))


def _is_head(name: str) -> bool:
    return name.upper() == _BARE_REPOSITORY


def _looks_bare(game: str) -> bool:
    """Say whether git would take the game's root for a repository.

    It asks the disk, as one that ignores case gives git `head` when it asks for HEAD.
    """
    found = [os.path.lexists(join(game, name)) for name in (_BARE_REPOSITORY, *_BARE_PARTS)]
    return found[0] and any(found[1:])


def games_under(games_root: str) -> list[str]:
    try:
        with os.scandir(games_root) as entries:
            return [
                entry.path
                for entry in entries
                if entry.is_dir(follow_symlinks=False)
                if _is_head(entry.name) or not is_protected(entry.name)
            ]
    except FileNotFoundError:
        return []


class NameIndex:
    """Finds the protected names in games.

    A small folder is listed afresh. For a large one, inotify reports each name that is added.
    """

    def __init__(self) -> None:
        self._large: dict[str, _LargeFolder] = {}

    def protected_in(self, game: str) -> list[str]:
        large = self._large.get(game)
        if large and large.read_events():
            names = [name for name in large.names if os.path.lexists(join(game, name))]
        else:
            names = self._list(game)
        return [name for name in names if not _is_head(name) or _looks_bare(game)]

    def close(self) -> None:
        while self._large:
            os.close(self._large.popitem()[1].fd)

    def _list(self, game: str) -> list[str]:
        if stale := self._large.pop(game, None):
            os.close(stale.fd)
        names = os.listdir(game)
        if len(names) > _LARGE and (fd := _watch(game)) is not None:
            large = self._large[game] = _LargeFolder(game, fd)
            return list(large.names)
        return list(filter(is_protected, names))


class _LargeFolder:
    def __init__(self, path: str, fd: int) -> None:
        self.fd, self._path = fd, path
        self._identity = os.stat(path)
        self.names = set(filter(is_protected, os.listdir(path)))

    def read_events(self) -> bool:
        """Read the waiting events. Returns False if some were lost, or the folder was replaced."""
        while True:
            try:
                data = os.read(self.fd, 1 << 16)
            except BlockingIOError:
                return os.path.samestat(self._identity, os.stat(self._path))
            offset = 0
            while offset < len(data):
                _, mask, _, length = _EVENT.unpack_from(data, offset)
                offset += _EVENT.size + length
                if not mask & (_IN_CREATE | _IN_MOVED_TO):
                    return False
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                if is_protected(name):
                    self.names.add(name)


def _watch(folder: str) -> int | None:
    if sys.platform != "linux":
        return None
    import ctypes

    libc = ctypes.CDLL(None)
    fd: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if fd < 0:
        return None
    mask = _IN_CREATE | _IN_MOVED_TO | _IN_DELETE_SELF | _IN_MOVE_SELF
    if libc.inotify_add_watch(fd, os.fsencode(folder), mask) < 0:
        os.close(fd)
        return None
    return fd
