"""Adds and removes the assets of an open game, between turns and behind a checkpoint."""

import asyncio
import contextlib
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from studio.art.packs import Art
from studio.base.errors import StudioError
from studio.base.paths import ART_CREDITS
from studio.base.records.conversation import File
from studio.games.checkpoints.exclusions import MAX_FILE_BYTES
from studio.games.checkpoints.wording import not_held
from studio.runtimes.assets import AssetRoot
from studio.runtimes.detect import asset_root_of, checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.assets import import_summary, import_write, notes
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.import_scan import ImportScan, Stopped
from studio.workspace.assets.import_write import ImportTarget
from studio.workspace.assets.inventory import Asset, read_asset
from studio.workspace.assets.library_files import targets_for
from studio.workspace.assets.source_tracker import SourceTracker
from studio.workspace.assets.unfinished import ChangeNote, take_unfinished
from studio.workspace.turn_lock import TurnLock
from studio.workspace.workspace import Workspace

T = TypeVar("T")
Ask = Callable[[list[str]], Awaitable[Collection[str] | None]]
"""Given the paths that are taken, gives those to replace; or None to add nothing."""

_POLL_SECONDS = 0.1  # Only while waiting for a turn, which may be another process's.
_PROGRESS_EVERY = 50
_MAX_ART = 500  # More is a slip of Select All, and would be held in memory whole.


class AssetChange(NamedTuple):
    """The outcome of a change, to show to the creator and to undo."""

    text: str
    warnings: Sequence[str] = ()
    paths: Sequence[str] = ()
    """What was written or removed."""
    checkpoint: str = ""
    """The checkpoint from just before the change."""
    sources: Sequence[Path] = ()
    """What to add again, to finish a change that was cut short."""
    arrived: Sequence[str] = ()
    """Where the added files are, also those that the game had already."""


class AssetManager:
    """The changes that the creator can make to a game's assets.

    Canceling a call stops it with nothing changed, unless it is all but done.
    """

    def __init__(self, workspace: Workspace, tracker: SourceTracker) -> None:
        self._workspace, self._game, self.tracker = workspace, workspace.game, tracker
        self._checkpoints = checkpoints_of(self._game)
        self.on_progress: Callable[[str], object] = lambda _: None

    async def add(
        self, sources: Sequence[Path | File], ask: Ask, note: ChangeNote | None = None
    ) -> AssetChange | None:
        """Import files, folders and zips. Return None if the creator declines when asked."""
        folder, stop = self._game.folder, threading.Event()
        with ImportScan(folder, stop) as scan:
            self.on_progress("Looking through the files…")
            await on_thread(lambda: scan.look_through(sources), stop)
            incoming, left_out = scan.incoming, scan.left_out
            if not incoming:
                why = import_summary.warnings({}, left_out) or ["There are no files in it."]
                return AssetChange("Nothing was added.", why)
            async with self.between_turns():  # A turn may make a page into a Vite game.
                place = await asyncio.to_thread(asset_root_of, folder)
                targets = await on_thread(
                    lambda: import_write.find_targets(folder, place.folder, incoming)
                )
                await self._check([each.path for each in targets])
            taken = [each.path for each in targets if each.holds == "another"]
            if (replace := await ask(taken) if taken else ()) is None:
                return None
            async with self.between_turns():
                chosen = set(replace)
                targets = await on_thread(
                    lambda: import_write.find_targets(folder, place.folder, incoming, chosen)
                )
                paths = [each.path for each in targets if each.holds != "the same"]
                checkpoint = await self.prepare("adding", paths, note) if paths else ""
                unusable = await self._write_files(targets, place, stop)
        text = f"The game has {import_summary.counted([each.path for each in targets])} already."
        if paths:
            text = f"Added {import_summary.counted(paths)} to {place.folder}/."
        text += " Your next message tells the agent."
        warnings = import_summary.warnings(unusable, left_out)
        return AssetChange(text, warnings, paths, checkpoint, (), [each.path for each in targets])

    async def add_art(
        self, arts: Sequence[Art], colour: str, note: ChangeNote | None = None
    ) -> AssetChange:
        """Copy art from the library, and credit it. One whose name is taken gets a number."""
        if len(arts) > _MAX_ART:
            raise StudioError(f"At most {_MAX_ART} can be added at once.", "Choose fewer.")
        folder = self._game.folder
        async with self.between_turns():
            place = await asyncio.to_thread(asset_root_of, folder)
            targets = await on_thread(lambda: targets_for(folder, place.folder, arts, colour))
            paths = [each.path for each in targets if each.holds != "the same"]
            checkpoint = await self.prepare("adding", paths, note) if paths else ""
            await self._write_files(targets, place, threading.Event())
        names = import_summary.counted(arrived := [each.path for each in targets[:-1]])
        text = f"Added {names} to {place.folder}/." if paths else f"The game has {names} already."
        text += " Your next message tells the agent."
        return AssetChange(text, (), paths, checkpoint, (), arrived)

    async def remove(self, assets: Sequence[Asset], note: ChangeNote | None = None) -> AssetChange:
        if large := [each.path for each in assets if each.size > MAX_FILE_BYTES]:
            raise not_held(large)
        paths = [each.path for each in assets]
        async with self.between_turns():
            checkpoint = await self.prepare("removing", paths, note)
            await on_thread(lambda: import_write.remove(self._game.folder, paths))
        return AssetChange(f"Removed {import_summary.counted(paths)}.", (), paths, checkpoint)

    async def undo(self, outcome: AssetChange) -> AssetChange:
        """Take back a change. The game's other files stay as they are."""

        def rewind() -> None:
            self.restore(outcome.checkpoint, outcome.paths)
            notes.take_back(self._game, outcome.paths)

        async with self.between_turns():
            await self._check(outcome.paths)
            self.on_progress("Undoing…")
            await on_thread(rewind)
        return AssetChange(f"Undid the change to {import_summary.counted(outcome.paths)}.")

    def restore(self, checkpoint: str, paths: Sequence[str]) -> None:
        """Take only these paths back to a checkpoint. Blocks, and the caller holds the lock."""
        saved = self._checkpoints
        since = {*saved.changed_by_hand(checkpoint), *saved.altered_since(checkpoint)}
        saved.rewind(checkpoint, keep=since.difference(paths))

    def take_unfinished(self) -> AssetChange | None:
        """Describe the changes that a kill or leaving the game cut short, once."""
        changes = take_unfinished(self._game)
        sources = [Path(os.fsdecode(path)) for each in changes for path in each.sources]
        # They run one at a time, so only one can have begun to write.
        begun = next((each for each in changes if each.inodes), None)
        if begun and (done := begun.changed_in(self._game)):
            verb = "added" if begun.doing == "adding" else "removed"
            text = f"The game closed with {len(done):,} of {len(begun.inodes):,} files {verb}."
            return AssetChange(text, (), done, begun.checkpoint, sources)
        if sources:
            names = import_summary.listed([each.name for each in sources])
            return AssetChange(f"The game closed before {names} could be added.", sources=sources)
        return None

    async def mention(self, paths: Sequence[str]) -> None:
        """Describe these assets to the agent with the next message."""

        def describe() -> dict[str, str]:
            folder, place = self._game.folder, asset_root_of(self._game.folder)
            return {
                p: notes.line_about(
                    p, read_asset(folder, p)[0], place, frames=_frames_note(folder, p)
                )
                for p in first
            }

        first = paths[: notes.MAX_LINES]
        notes.note(self._game, await asyncio.to_thread(describe), paths[notes.MAX_LINES :])

    async def bring_saved_originals(self) -> list[str]:
        """Copy in each original that was saved again. Return the paths whose copy was kept."""
        if not await asyncio.to_thread(self.tracker.saved_again):
            return []
        async with self.between_turns(quietly=True):
            targets, kept = await on_thread(self.tracker.take_saved)
            if paths := [each.path for each in targets]:
                await self.prepare("updating", paths, quietly=True)
                await on_thread(
                    lambda: import_write.write_files(self._game.folder, targets, threading.Event())
                )
                await on_thread(lambda: self.tracker.follow(targets))
                await self.mention(paths)
        return kept

    def is_game_idle(self) -> bool:
        """Tell whether no turn, rewind or change of ours is under way, in any process."""
        if lock := TurnLock.take(self._game.id):
            lock.release()
        return lock is not None

    @contextlib.asynccontextmanager
    async def between_turns(self, *, quietly: bool = False) -> AsyncIterator[None]:
        """Wait for the game's lock, and hold it until the block ends.

        A turn's checkpoint would take our files for the agent's, and a rewind would lose them.
        """
        if (lock := TurnLock.take(self._game.id)) is None and not quietly:
            self.on_progress("Waiting until the agent has finished…")
        while lock is None:
            await asyncio.sleep(_POLL_SECONDS)
            lock = TurnLock.take(self._game.id)
        try:
            yield
        finally:
            lock.release()

    async def _check(self, paths: Sequence[str]) -> None:
        restrictions = self._workspace.access.restrictions()
        await asyncio.to_thread(import_write.check_allowed, self._game.folder, restrictions, paths)

    async def prepare(
        self,
        doing: str,
        paths: Sequence[str],
        note: ChangeNote | None = None,
        *,
        quietly: bool = False,
        about: str = "",
    ) -> str:
        """Check that the paths may be changed, save a checkpoint, and return its id."""
        await self._check(paths)
        if not quietly:
            self.on_progress("Saving a checkpoint…")
        label = f"Before {doing} {import_summary.counted([about] if about else paths)}"
        saved = await on_thread(lambda: self._checkpoints.save(label, "manual"))
        if unsaved := await on_thread(lambda: self._checkpoints.not_held_by(saved.id, paths)):
            raise not_held(unsaved)
        if note:
            await on_thread(lambda: note.about_to_change(paths, saved.id))
        return saved.id

    async def _write_files(
        self, targets: Sequence[ImportTarget], place: AssetRoot, stop: threading.Event
    ) -> dict[str, str]:
        loop, new = asyncio.get_running_loop(), [b for b in targets if b.holds != "the same"]

        def report(done: int) -> None:
            if done % _PROGRESS_EVERY == 0:
                loop.call_soon_threadsafe(self.on_progress, f"Adding {done:,} of {len(new):,}…")

        def write() -> dict[str, str]:
            import_write.write_files(self._game.folder, new, stop, report)
            return self._take_note(targets, place)

        self.on_progress("Adding…")
        return await on_thread(write, stop)

    def _take_note(self, targets: Sequence[ImportTarget], place: AssetRoot) -> dict[str, str]:
        """Note the new assets for the agent, and return advice for each unusable one."""
        self.tracker.follow(targets)
        targets = [each for each in targets if each.item.path != ART_CREDITS]
        metadata = {each.path: read_asset(self._game.folder, each.path)[0] for each in targets}
        has_data = any(kind_of(path) == "data" for path in metadata)  # It may name the other files.
        lines = {}
        for item, path, _ in targets[: notes.MAX_LINES]:
            was = item.given_name if has_data and not path.endswith(item.given_name) else ""
            frames = _frames_note(self._game.folder, path)
            lines[path] = notes.line_about(path, metadata[path], place, was, frames)
        notes.note(self._game, lines, list(metadata)[notes.MAX_LINES :])
        return {path: each.advice for path, each in metadata.items() if each.unusable}


def _frames_note(game: Path, path: str) -> str:
    from studio.workspace.assets.editing.sheet_files import frames_note  # Not as a game opens.

    return frames_note(game, path)


async def on_thread(work: Callable[[], T], stop: threading.Event | None = None) -> T:
    """Run `work` on a thread.

    If canceled, set `stop` and wait for the work, so that no lock is released too soon.
    """
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        if stop:
            stop.set()
        with contextlib.suppress(Stopped, StudioError):
            await uninterrupted(task)
        raise
