"""Decides what the game should hold after a rewind. Nothing here touches the game."""

import sys
from collections.abc import Collection

from studio.games.checkpoints.authorship import CreatorEdits
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import (
    Files,
    Snapshot,
    TreeEntry,
    is_folder,
    is_within,
    parents,
    read_files,
    read_omitted,
)

# With the mode that a scan will read back.
_PRIVATE_FOLDER = TreeEntry("folder", 0o777 if sys.platform == "win32" else 0o700)


class RewindPlan:
    def __init__(
        self, objects: Objects, present: Snapshot, target: Snapshot, edits: CreatorEdits
    ) -> None:
        self._present = read_files(objects, present.tree)
        self._target = read_files(objects, target.tree)
        self._left_out_now = read_omitted(objects, present)
        self._untouchable = self._left_out_now | read_omitted(objects, target)
        self._edits = edits

    def holds(self, path: str) -> bool:
        """Tell whether the target has something at a path."""
        return path in self._target

    def restores(self, path: str, entry: TreeEntry) -> bool:
        return self._target.get(path) == entry

    def conflicts(self) -> list[str]:
        """List the creator's changes that an exact rewind would not leave in the game.

        That includes a file of theirs that the agent has removed.
        A folder is named only if nothing in it is.
        """
        goal = self.goal(())
        paths = {
            path
            for path, entry in self._edits.items()
            if goal.get(path) != entry and (entry or goal.get(path) != self._present.get(path))
        }
        implied = {parent for path in paths for parent in parents(path) if self._only_holds(parent)}
        return sorted(paths - implied)

    def altered(self) -> list[str]:
        """List the files and links that an exact rewind would replace or remove."""
        goal = self.goal(())
        present = self._present.items()
        return [path for path, entry in present if not is_folder(entry) and goal.get(path) != entry]

    def blocked(self, keep: Collection[str]) -> list[str]:
        """List what the target holds, is not kept, and has something unsaved in its way."""
        if not self._untouchable:
            return []
        goal, kept = self.goal(()), set(keep)
        paths = {p for p, e in self._target.items() if goal.get(p) != e and not is_within(p, kept)}
        return sorted(path for path in paths if paths.isdisjoint(parents(path)))

    def goal(self, keep: Collection[str]) -> Files:
        """Lay the kept paths over the target, and what is left out over both."""
        goal = dict(self._target)
        if keep:
            self._keep(goal, set(keep))
        for path in [path for path in goal if is_within(path, self._untouchable)]:
            del goal[path]
        staying = {p: e for p, e in self._present.items() if is_within(p, self._untouchable)}
        goal |= staying
        for path in (*staying, *self._left_out_now):
            self._make_room(goal, path)
        return {p: e for p, e in goal.items() if all(is_folder(goal.get(up)) for up in parents(p))}

    def _keep(self, goal: Files, keep: set[str]) -> None:
        kept = {path: self._edits.get(path, self._present.get(path)) for path in keep}
        for parent in {parent for path in keep for parent in parents(path)}:
            if parent in self._edits and self._only_holds(parent):
                kept.setdefault(parent, self._edits[parent])
        for path in sorted(kept):
            if entry := kept[path]:
                goal[path] = entry
                self._make_room(goal, path)
        # A folder that the creator deleted still comes back if something in it does.
        deleted = {path for path in kept if kept[path] is None}
        needed = {parent for path in goal if path not in deleted for parent in parents(path)}
        for path in deleted - needed:
            goal.pop(path, None)

    def _make_room(self, goal: Files, path: str) -> None:
        """Make each parent of a path a folder in the goal."""
        for parent in parents(path):
            if not is_folder(goal.get(parent)):
                known = (self._present.get(parent), self._edits.get(parent))
                goal[parent] = next(filter(is_folder, known), _PRIVATE_FOLDER)

    def _only_holds(self, path: str) -> bool:
        """Tell whether a path is a folder or nothing, both in the target and for the creator."""
        versions = (self._edits.get(path), self._target.get(path))
        return all(entry is None or entry.kind == "folder" for entry in versions)


def without_case_duplicates(goal: Files, keep: Collection[str]) -> Files:
    """Merge paths that differ only in letter case, for a disk that ignores it. A kept path wins."""
    favoured = {each for path in keep if path in goal for each in (path, *parents(path))}
    spelt: dict[str, str] = {}
    merged: Files = {}
    for path in sorted(goal, key=lambda path: (path.count("/"), path not in favoured, path)):
        above, _, name = path.rpartition("/")
        parent = spelt.get(above.lower(), "")
        if path.lower() not in spelt and (not above or is_folder(merged.get(parent))):
            spelt[path.lower()] = f"{parent}/{name}" if above else name
            merged[spelt[path.lower()]] = goal[path]
    return merged
