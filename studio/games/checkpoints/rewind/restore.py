"""Changes the game from one tree to another.

- A path is replaced or removed only while it holds what the first tree says, which the store has.
  Anything else there is someone's newer work, and stays.
- A file appears whole, by a rename. A folder is removed only when it is empty.
- So the work can be cut off anywhere, and done again from the start.
"""

import errno
import os
import stat

from studio.files.folder import Folder
from studio.games.checkpoints.storage.objects import Objects, id_of
from studio.games.checkpoints.storage.stat_cache import stamp_of
from studio.games.checkpoints.storage.store_file import PIECE_BYTES, Unsaveable, read_entry
from studio.games.checkpoints.storage.store_folder import Damaged
from studio.games.checkpoints.storage.trees import TreeEntry, is_folder, listing_of, read_listing
from studio.games.checkpoints.wording import NO_ROOM

OWNER_ACCESS = 0o700  # A read-only folder has this while it is worked in.

# Trying again after one of these would not help, and would hold up every later checkpoint.
_FINAL = {
    *(errno.EACCES, errno.EPERM, errno.EBUSY, errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL),
    *(errno.ENOTSUP, errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ELOOP),
    errno.EROFS,
}


class _Overtaken(Exception):
    """A path holds neither what it did nor what it should."""


class Restoration:
    """One pass over a folder."""

    def __init__(self, objects: Objects, draft: str) -> None:
        self._objects, self._draft = objects, draft
        self.refused: list[str] = []
        """The paths that could not be changed."""
        self.overtaken: list[str] = []
        """The paths that were not restored because they hold newer work."""
        self.no_room: OSError | None = None
        """Set if something did not fit. The pass goes on, as its removals may make room."""

    def folder(
        self, folder: Folder, before: str | None, after: str | None, mode: int, prefix: str = ""
    ) -> None:
        """Change what the folder holds, and leave it with `mode`."""
        if before != after:
            old_entries, new_entries = (
                read_listing(self._objects, before),
                read_listing(self._objects, after),
            )
            folder.unlock(OWNER_ACCESS)
            folder.remove(self._draft)
            # Removals go first: on some disks "Hero.png" is in the way of "hero.png".
            for name in (*(name for name in old_entries if name not in new_entries), *new_entries):
                if old_entries.get(name) != new_entries.get(name):
                    self._try(
                        folder, name, old_entries.get(name), new_entries.get(name), prefix + name
                    )
        folder.set_mode(mode)

    def _try(
        self, parent: Folder, name: str, old: TreeEntry | None, new: TreeEntry | None, path: str
    ) -> None:
        try:
            status = parent.status(name)
            if status and stat.S_ISDIR(status.st_mode):
                self._over_folder(parent, name, old, new, path)
            else:
                self._over_other(parent, name, old, new, path, status)
        except (_Overtaken, Unsaveable):
            if new is not None:
                self.overtaken.append(path)
        except Damaged:
            self.refused.append(path)
        except OSError as error:
            if error.errno in NO_ROOM:
                self.no_room = error
            elif error.errno in _FINAL:
                self.refused.append(path)
            else:
                raise

    def _over_folder(
        self, parent: Folder, name: str, old: TreeEntry | None, new: TreeEntry | None, path: str
    ) -> None:
        modes = [entry.mode for entry in (new, old) if is_folder(entry)]
        if not modes:
            raise _Overtaken
        ours = {*modes, *(mode | OWNER_ACCESS for mode in modes)}
        if not is_folder(old):
            ours.add(OWNER_ACCESS)
        with parent.enter(name) as folder:
            mode = modes[0] if folder.mode() in ours else folder.mode()
            self.folder(folder, listing_of(old), listing_of(new), mode, f"{path}/")
        if not is_folder(new):
            if not parent.remove_if_empty(name):
                raise _Overtaken
            if new is not None:
                self._write(parent, name, new, None)

    def _over_other(
        self,
        parent: Folder,
        name: str,
        old: TreeEntry | None,
        new: TreeEntry | None,
        path: str,
        status: os.stat_result | None,
    ) -> None:
        if status is None:
            # Only a swap between a folder and something else passes through being absent.
            if old and is_folder(old) == is_folder(new):
                raise _Overtaken
        else:
            most = PIECE_BYTES * max(len(each.objects) for each in (old, new) if each)
            if (now := read_entry(parent, name, status, id_of, most)) == new:
                return
            if now != old:
                raise _Overtaken
        if new is not None and new.kind != "folder":
            self._write(parent, name, new, status)
        else:
            _check_still(parent, name, status)
            parent.remove(name)
            if new is not None:
                parent.make_folder(name, OWNER_ACCESS)
                self._over_folder(parent, name, old, new, path)

    def _write(
        self, parent: Folder, name: str, entry: TreeEntry, over: os.stat_result | None
    ) -> None:
        pieces = map(self._objects.get, entry.objects)
        try:
            if entry.kind == "link":
                parent.make_link(self._draft, b"".join(pieces))
            else:
                parent.make_file(self._draft, pieces, entry.mode)
            _check_still(parent, name, over)
            parent.rename(self._draft, name)
        finally:
            parent.remove(self._draft)


def _check_still(parent: Folder, name: str, before: os.stat_result | None) -> None:
    """Raise _Overtaken if a name has changed: an editor may save while a large file is copied."""
    now = parent.status(name)
    if (now and stamp_of(now)) != (before and stamp_of(before)):
        raise _Overtaken
