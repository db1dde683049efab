"""Real game folders, and a view of them that shares no code with the store."""

import collections
import contextlib
import ctypes
import os
import stat
import sys

from studio.files.folder import Folder
from studio.games.checkpoints import Scope
from studio.games.checkpoints.storage import store_folder
from studio.games.checkpoints.storage.objects import Objects, id_of
from studio.games.checkpoints.storage.store_file import PIECE_BYTES
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of

_CAPABILITY_VERSION = 0x20080522


def new_game(folder):
    folder.mkdir()
    return folder, checkpoints_of(Game(folder.name, folder, 0))


@contextlib.contextmanager
def agents_step(checkpoints, path=None):
    step = checkpoints.begin_step(path and Scope(path))
    try:
        yield step
    finally:
        step.end()


def save_as_agents(checkpoints):
    """Save a checkpoint in which all that has changed since the last is the agent's."""
    checkpoints.begin_step(has_begun=True).end()
    return checkpoints.save("Turn", "turn")


def picture(folder):
    """Each path, with a file's mode and bytes, a link's target, or a folder's mode."""
    found = {}
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            found[path.name] = ("folder", stat.S_IMODE(mode))
            found |= {f"{path.name}/{name}": what for name, what in picture(path).items()}
        elif stat.S_ISLNK(mode):
            found[path.name] = ("link", os.readlink(path))
        elif stat.S_ISREG(mode):
            found[path.name] = ("file", stat.S_IMODE(mode), path.read_bytes())
        else:
            found[path.name] = ("special",)
    return found


def stored_bytes(store):
    return sum(path.stat().st_size for path in store.rglob("*") if path.is_file())


def is_stored(store, data):
    """Tell whether a finished record has the last piece of a file with this content."""
    last = data[(len(data) - 1) // PIECE_BYTES * PIECE_BYTES :]
    with store_folder.locked(store):
        return Objects(store).has(id_of(last))


def versions_of(checkpoints, scratch):
    """Find the content of every file of every checkpoint, by path, as a creator could."""
    found = collections.defaultdict(set)
    for each in {each.content: each for each in checkpoints.history()}.values():
        checkpoints.copy_to(each.id, scratch)
        for path, what in picture(scratch).items():
            if what[0] == "file":
                found[path].add(what[2].decode(errors="replace"))
        remove(scratch)
    return found


def remove(path):
    """Whatever is there, read-only or not."""
    if path.is_dir() and not path.is_symlink():
        path.chmod(0o700)
        for inner in path.iterdir():
            remove(inner)
        path.rmdir()
    else:
        if sys.platform == "win32" and path.is_file():
            path.chmod(0o600)
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def bound_by_permissions():
    """Makes root obey permission bits as anyone else does, in this thread and those it starts."""
    if sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], 0
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        assert libc.capset(header, sets) == 0


def during_each_write(monkeypatch, happen):
    """Lets something happen just as a rewind begins to write a file."""
    make_file = Folder.make_file
    monkeypatch.setattr(Folder, "make_file", lambda *given: (happen(), make_file(*given)))
