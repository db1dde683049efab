"""Renames, replaces and slices a game's assets, between turns and behind a checkpoint."""

import os
import posixpath
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.game_files import GameFiles, join, parent
from studio.games.checkpoints.exclusions import MAX_FILE_BYTES
from studio.games.checkpoints.wording import not_held
from studio.pictures.sheets import Sheet, Size, as_json, for_picture, json_beside, sheet_in
from studio.runtimes.detect import asset_root_of
from studio.workspace.assets import import_write, notes
from studio.workspace.assets.asset_manager import AssetChange, AssetManager, on_thread
from studio.workspace.assets.editing import picture_tweaks
from studio.workspace.assets.editing.references import Edit, References, follow_renames
from studio.workspace.assets.editing.replacement import (
    Replacement,
    fitted,
    is_same_shape,
    read_replacement,
    size_of,
)
from studio.workspace.assets.editing.sheet_files import SheetFile, image_name, sheet_beside
from studio.workspace.assets.formats import ending_of, kind_of
from studio.workspace.assets.import_scan import IncomingFile
from studio.workspace.assets.import_summary import listed
from studio.workspace.assets.import_write import ImportTarget
from studio.workspace.assets.inventory import opened, read_asset
from studio.workspace.assets.names import printable, web_safe
from studio.workspace.workspace import Workspace

AskDespite = Callable[[Sequence[str]], Awaitable[bool]]
"""Given the places that cannot be followed, says whether to rename all the same."""
AskSize = Callable[[Size, Size], Awaitable[bool | None]]
"""Given the old size and the new, says whether the new one stays; or None to replace nothing."""


class AssetEditor:
    """Each change is whole or not made at all, and `AssetManager.undo` takes it back."""

    def __init__(self, workspace: Workspace, manager: AssetManager) -> None:
        self._workspace, self._manager, self._folder = workspace, manager, workspace.game.folder

    def path_for(self, path: str, typed: str) -> str:
        """Make an asset's new path from a typed name. Raises StudioError if it will not do."""
        ending = path.rpartition(".")[2]
        stem = typed.strip()
        if ending_of(stem) == ending.lower():
            stem = stem.rpartition(".")[0]
        elif kind_of(stem):
            raise StudioError(f"The name has to end in .{ending}.", "Replace gives another format.")
        if not any(map(str.isalnum, stem)):
            raise StudioError("Type a name with a letter or a digit in it.")
        new = join(parent(path), web_safe(f"{stem}.{ending}", is_file=True))
        if taken := self._taken({path: new}):
            raise StudioError(f"The game already has {listed(taken)}.", "Choose another name.")
        return new

    async def rename(self, path: str, new: str, ask: AskDespite) -> AssetChange | None:
        """Rename an asset, its frames and what names them. Return None if the creator declines."""

        def plan() -> tuple[dict[str, str], References]:
            self._check_is_there(path)
            renames, beside = {path: new}, sheet_beside(self._folder, path)
            if beside.sheet:
                renames[beside.path] = json_beside(new)
            if taken := self._taken(renames):
                raise StudioError(f"The game already has {listed(taken)}.", "Choose another name.")
            return renames, self._follow(renames)

        if new == path:
            return None
        accepted: Sequence[str] = ()
        while True:  # The lock is not held while the creator thinks.
            async with self._manager.between_turns():
                self._manager.on_progress("Looking for where the game uses it…")
                renames, (edits, doubts) = await on_thread(plan)
                if set(doubts) <= set(accepted):
                    done = await self._apply("renaming", path, edits, renames)
                    break
            if not await ask(accepted := doubts):
                return None
        text = f"Renamed {listed([path])} to {listed([new])}."
        text += f" Updated {listed(list(edits))}." if edits else ""
        warnings = [f"The old name may still be used in {each}." for each in doubts]
        return done._replace(text=text, warnings=warnings)

    async def replace(self, path: str, source: Path, ask: AskSize) -> AssetChange | None:
        """Put a file in an asset's place. Return None if the creator declines when asked."""
        self._manager.on_progress("Looking at the new file…")
        new = await on_thread(lambda: read_replacement(self._folder, path, source))
        size = size_of((await on_thread(lambda: read_asset(self._folder, path)))[0])
        beside = await on_thread(lambda: sheet_beside(self._folder, path))
        if kind_of(path) == "picture":
            # An SVG loses nothing at another size, and new frames need their own picture's.
            keeps_size: bool | None = bool(new.frames and beside.sheet) or new.size == size
            if size and new.size and not keeps_size and ending_of(path) != "svg":
                keeps_size = await ask(size, new.size)
            if keeps_size is None:
                return None
            self._manager.on_progress("Fitting the picture…")
            new = await fitted(new, path, size, beside.sheet, keeps_size)

        def plan() -> tuple[dict[str, Edit], dict[str, str], list[str]]:
            self._check_is_there(path)
            renames = {path: f"{path.rpartition('.')[0]}.{new.ending}"}
            edits: dict[str, Edit] = {}
            if new.ending == ending_of(path):
                renames = {}
            elif not self._taken(renames) and not (found := self._follow(renames)).doubts:
                edits = found.edits
            elif self._workspace.runtime.asset_formats.ignores_endings:
                renames = {}
            else:
                raise StudioError(
                    f"The game needs {listed([path])} to keep its ending.",
                    f"Save the new file as {ending_of(path).upper()}, and try again.",
                )
            name = posixpath.basename(renames.get(path, path))
            frames, warnings = _frames_for(new, name, size, sheet_beside(self._folder, path))
            return edits | frames | {path: Edit(new.data)}, renames, warnings

        async with self._manager.between_turns():
            edits, renames, warnings = await on_thread(plan)
            done = await self._apply("replacing", path, edits, renames)
            await on_thread(lambda: self._follow_original(renames.get(path, path), source, new))
        text = f"Replaced {listed([path])} with {printable(source.name)}."
        text += f" It is now {listed([renames[path]])}." if renames else ""
        return done._replace(text=text, warnings=warnings)

    async def save_frames(self, path: str, sheet: Sheet) -> AssetChange:
        """Save a picture's frames beside it. If it is the hero, the hero moves from now on."""

        def plan() -> dict[str, Edit]:
            self._check_is_there(path)
            if (beside := sheet_beside(self._folder, path)).problem:
                raise StudioError(beside.problem, "Rename the picture, and save its frames again.")
            hero = picture_tweaks.hero_with_frames(self._folder, rules, path)
            return {beside.path: Edit(as_json(sheet))} | hero

        async with self._manager.between_turns():
            rules = self._workspace.access.restrictions()
            done = await self._apply("slicing", path, await on_thread(plan), {})
        count = f"{len(sheet.frames):,} frame{'s' * (len(sheet.frames) > 1)}"
        text = f"Saved {count} in {listed([json_beside(path)])}. Your next message tells the agent."
        return done._replace(text=text)

    async def use_picture(
        self, path: str, tweak: str, after: AssetChange | None = None, frames: bytes = b""
    ) -> AssetChange:
        """Make a picture a tweak's value.

        One Undo also takes back `after`, the change that brought the picture. `frames` is a JSON
        of frames that came with it.
        """

        def plan() -> dict[str, Edit]:
            self._check_is_there(path)
            beside = sheet_beside(self._folder, path)
            name, edits = posixpath.basename(path), {}
            if frames and not beside.problem and not beside.sheet:
                edits[beside.path] = Edit(for_picture(frames, name))
            elif beside.sheet and image_name(beside.sheet) != name:  # It was renamed as it came in.
                edits[beside.path] = Edit(for_picture(beside.data, name))
            has_frames = bool(edits or beside.sheet)
            return edits | picture_tweaks.with_picture(self._folder, rules, tweak, path, has_frames)

        async with self._manager.between_turns():
            rules = self._workspace.access.restrictions()
            done = await self._apply("using", path, await on_thread(plan), {})
        if after and after.checkpoint:
            done = done._replace(paths=[*after.paths, *done.paths], checkpoint=after.checkpoint)
        role = "is the hero" if tweak == picture_tweaks.HERO else "is in the game"
        return done._replace(text=f"{listed([path])} {role} now.")

    async def _apply(
        self, doing: str, path: str, edits: Mapping[str, Edit], renames: Mapping[str, str]
    ) -> AssetChange:
        """Save a checkpoint, write the files and then rename them. The caller holds the lock."""

        def write() -> None:
            import_write.write_files(self._folder, targets, threading.Event())
            try:
                with GameFiles(self._folder).enter(parent(path)) as folder:
                    for old, new in renames.items():
                        folder.rename(posixpath.basename(old), posixpath.basename(new))
                        self._manager.tracker.rename(old, new)
            except OSError as error:
                self._manager.restore(checkpoint, paths)
                raise StudioError(
                    f"{listed([path])} could not be renamed: {error.strerror}.",
                    "Close any program that has it open, and try again.",
                ) from None
            notes.take_back(self._workspace.game, list(renames))

        paths = list(dict.fromkeys([*edits, *renames, *renames.values()]))
        targets = [
            ImportTarget(IncomingFile.of(each, data)._replace(mode=mode), each, "another")
            for each, (data, mode) in edits.items()
        ]
        checkpoint = await self._manager.prepare(doing, paths, about=path)
        await on_thread(write)
        await self._manager.mention(arrived := [renames.get(path, path)])
        return AssetChange("", (), paths, checkpoint, (), arrived)

    def _follow(self, renames: Mapping[str, str]) -> References:
        return follow_renames(self._folder, renames, asset_root_of(self._folder).served)

    def _follow_original(self, path: str, source: Path, new: Replacement) -> None:
        """Copy the creator's file in when it is saved again, unless it had to be redrawn."""
        item = IncomingFile.of(path, new.data)
        original = item.reading(source.resolve())
        is_copy = import_write.digest_of(original) == import_write.digest_of(item)
        self._manager.tracker.follow([ImportTarget(original if is_copy else item, path, "another")])

    def _taken(self, renames: Mapping[str, str]) -> list[str]:
        """List the new paths that another file has, in any letter case."""
        there = parent(next(iter(renames)))
        try:
            with GameFiles(self._folder).enter(there) as folder:
                others = {join(there, name) for name in folder.names()} - renames.keys()
        except OSError as error:
            raise StudioError(f"The game’s folder cannot be read: {error.strerror}.") from None
        folded = {each.casefold() for each in others}
        return [new for new in renames.values() if new.casefold() in folded]

    def _check_is_there(self, path: str) -> None:
        try:
            with opened(self._folder, path) as file:
                size = file.seek(0, os.SEEK_END)
        except OSError:
            raise StudioError(f"{listed([path])} is no longer in the game.") from None
        if size > MAX_FILE_BYTES:
            raise not_held([path])


def _frames_for(
    new: Replacement, name: str, size: Size | None, beside: SheetFile
) -> tuple[dict[str, Edit], list[str]]:
    """Work out the JSON of frames for a replaced picture, and what to warn of."""
    before = beside.sheet
    if (brought := sheet_in(new.frames)) and not beside.problem:
        kept = {tag.name for tag in brought.meta.frame_tags}
        lost = [t.name for t in before.meta.frame_tags if t.name not in kept] if before else []
        warning = f"It has no animation {listed(lost)}, which the game may play."
        return {beside.path: Edit(for_picture(new.frames, name))}, [warning] * bool(lost)
    if not before or not size or not new.size or new.size == size:
        return {}, []
    if is_same_shape(size, new.size):
        return {beside.path: Edit(for_picture(beside.data, name, new.size.w / size.w))}, []
    return {}, ["Its old frames no longer fit. Open it and set them again, or press Undo."]
