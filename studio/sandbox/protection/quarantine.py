"""Holds what was taken out of a game, until the creator puts it back."""

import contextlib
import errno
import json
import os
import time
from typing import NamedTuple

from ..errors import Refused
from ..host.locations import locations, make_private_folder
from ..policy.paths import join, parent, read_small
from .names import QUARANTINED
from .safe_dirs import open_parent, path_via, remove_tree, restore_access

VERSION = 1


class QuarantineItem(NamedTuple):
    id: str
    path: str
    """Where it came from."""
    created: float
    kept_at: str
    replaced: bool
    """Whether the sandbox put a harmless version in its place."""


def _folder() -> str:
    return join(locations().data, "sandbox/quarantine")


def take(path: str, *, replaced: bool = False) -> QuarantineItem:
    """Move a path out of its game. If it cannot be moved, it stays there under a harmless name."""
    item_id = os.urandom(6).hex()
    aside = QUARANTINED + item_id
    restore_access(path)
    with open_parent(path) as (parent_fd, name):
        item = QuarantineItem(item_id, path, time.time(), join(parent(path), aside), replaced)
        with contextlib.suppress(OSError):  # First, so that a kill cannot lose track of it.
            make_private_folder(join(_folder(), item_id))
            _write_item(item)
        try:
            os.rename(name, aside, src_dir_fd=parent_fd, dst_dir_fd=parent_fd)
        except OSError:
            remove_tree(join(_folder(), item_id))
            raise
        with contextlib.suppress(OSError, RecursionError):
            if find(item_id):
                content = join(_folder(), f"{item_id}/content")
                _move(path_via(parent_fd, item.kept_at), content)
                item = item._replace(kept_at=content)
                _write_item(item)
    return item


def finish_interrupted() -> None:
    """Finish or forget each `take` that a kill cut off. Call with the ledger locked."""
    for item_id in _ids():
        home, item = join(_folder(), item_id), find(item_id)
        content = join(home, "content")
        with contextlib.suppress(OSError, RecursionError):
            if item is None and set(os.listdir(home)) <= {"item.json.new"}:
                remove_tree(home)
            elif item and parent(item.kept_at) != home:
                if not os.path.lexists(content):
                    with open_parent(item.kept_at) as (parent_fd, _):
                        if not os.path.lexists(aside := path_via(parent_fd, item.kept_at)):
                            remove_tree(home)
                            continue
                        _move(aside, content)
                if not os.path.lexists(item.kept_at):  # Or a copy between disks is half made.
                    _write_item(item._replace(kept_at=content))


def _ids() -> list[str]:
    return os.listdir(_folder()) if os.path.isdir(_folder()) else []


def items() -> list[QuarantineItem]:
    """List everything in quarantine, oldest first."""
    return sorted(filter(None, map(find, _ids())), key=lambda item: item.created)


def find(item_id: str) -> QuarantineItem | None:
    if not item_id.isalnum():
        return None
    try:
        fields = json.loads(read_small(f"{_folder()}/{item_id}/item.json") or "")
        return QuarantineItem(**fields) if fields.pop("version") == VERSION else None
    except ValueError:
        return None


def put_back(item: QuarantineItem) -> None:
    """Return an item to its place. Call with the ledger locked and no run live in the game."""
    try:
        with open_parent(item.path) as (parent_fd, _):
            target = path_via(parent_fd, item.path)
            if os.path.lexists(target):
                if not item.replaced:
                    raise Refused(f"{item.path} exists again. Remove or rename it first.")
                take(item.path, replaced=True)
            _move(item.kept_at, target)
    except OSError as error:
        raise Refused(f"{item.path} could not be put back: {error.strerror or error}.") from None
    remove_tree(join(_folder(), item.id))


def discard(item_id: str) -> None:
    """Delete an item for good. One that has gone already is no error."""
    if (item := find(item_id)) is None:
        return
    home = join(_folder(), item_id)
    if parent(item.kept_at) != home:  # It could not be moved, and lies in its game.
        with contextlib.suppress(OSError), open_parent(item.kept_at) as (parent_fd, name):
            try:
                os.unlink(name, dir_fd=parent_fd)
            except OSError:
                import shutil

                shutil.rmtree(name, dir_fd=parent_fd)
    if parent(item.kept_at) == home or not os.path.lexists(item.kept_at):
        remove_tree(home)
    if os.path.lexists(item.kept_at):
        raise Refused(f"{item.kept_at} could not be deleted.")


def _write_item(item: QuarantineItem) -> None:
    path = f"{_folder()}/{item.id}/item.json"
    with open(path + ".new", "w") as file:
        json.dump({"version": VERSION, **item._asdict()}, file)
    os.replace(path + ".new", path)


def _move(source: str, target: str) -> None:
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        shutil.move(source, target)
