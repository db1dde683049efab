"""Keeps a game's assets current whichever tab is shown: drops on the stage, and reloads."""

import asyncio
import contextlib
from collections.abc import Collection, Coroutine, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from studio.art.packs import Art
from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File
from studio.ui.stage.assets.replace_dialog import ReplaceDialog
from studio.ui.stage.play.tab import PlayTab
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, column, frame, label, row
from studio.workspace.assets.asset_manager import AssetChange, AssetManager
from studio.workspace.assets.file_watcher import AssetWatcher
from studio.workspace.assets.import_summary import listed
from studio.workspace.assets.inventory import Asset, Inventory, take_inventory
from studio.workspace.assets.source_tracker import SourceTracker, sources_file
from studio.workspace.assets.unfinished import ChangeNote


class AssetController(QObject):
    """Adds, removes and watches assets. It is a child of the context, where the tab finds it."""

    inventory_changed = Signal()
    reported = Signal()
    """`progress` or `outcome` has changed."""
    library_wanted = Signal()
    files_touched = Signal()
    """Some file of the game may have changed. It can come from another thread."""
    _watcher_fired = Signal(object)

    def __init__(self, context: StageContext, stage: QWidget, play: PlayTab) -> None:
        super().__init__(context)
        self._context, self._stage, self._play = context, stage, play
        self.inventory: Inventory | None = None
        self.progress = ""
        self.outcome: AssetChange | None = None
        self._changes: set[asyncio.Task[object]] = set()
        self._background: set[asyncio.Task[object]] = set()
        self._one_change, self._one_inventory, self._one_copy = (asyncio.Lock() for _ in range(3))
        self._needs_reload = self._turn_changed_it = self._is_released = False
        self._endings = 0
        """Turns and rewinds whose last changes are yet to be looked at."""

        self._watcher_fired.connect(self._on_watcher, Qt.ConnectionType.QueuedConnection)
        self._watcher = watcher = AssetWatcher(
            context.game.folder, self._watcher_fired.emit, self.files_touched.emit
        )
        self.destroyed.connect(lambda: watcher.close())
        self._source_tracker = SourceTracker(
            context.game.folder, watcher.follow, sources_file(context.game)
        )
        self._start(asyncio.to_thread(self._source_tracker.resume), self._background)
        self.manager = AssetManager(context.workspace, self._source_tracker)
        self.manager.on_progress = self.show_progress

        words = row(STRETCH, label("Drop to add to the game", "title"), STRETCH)
        self._hint = frame("drop", column(STRETCH, words, STRETCH))
        self._hint.setParent(stage)
        self._hint.hide()
        stage.setAcceptDrops(True)
        stage.installEventFilter(self)
        play.installEventFilter(self)
        context.chat_event.connect(self._on_event)

    def add(self, sources: Sequence[Path | File]) -> None:
        async def ask(taken: list[str]) -> Collection[str] | None:
            self.show_progress("Waiting for your answer…")
            return await ReplaceDialog(self._stage.window(), taken).choose()

        if sources:
            self._context.tab_wanted.emit("Assets")
            paths = [each for each in sources if isinstance(each, Path)]
            note = ChangeNote(self._context.game, "adding", paths)
            self.change(self.manager.add(sources, ask, note), note)

    def add_art(self, arts: Sequence[Art], colour: str) -> None:
        note = ChangeNote(self._context.game, "adding")
        self.change(self.manager.add_art(arts, colour, note), note)

    def remove(self, assets: Sequence[Asset]) -> None:
        note = ChangeNote(self._context.game, "removing")
        self.change(self.manager.remove(assets, note), note)

    def report_unfinished(self) -> None:
        """Show what was cut short when the game was last open, if anything was."""
        if outcome := self.manager.take_unfinished():
            self.report(outcome)
            self._context.tab_wanted.emit("Assets")

    def finish_adding(self) -> None:
        if self.outcome:
            self.add(self.outcome.sources)

    def undo(self) -> None:
        if self.outcome and self.outcome.checkpoint:
            self.change(self.manager.undo(self.outcome), reloads=True)
            self.report(None)

    def stop(self) -> None:
        for task in self._changes:
            task.cancel()

    def report(self, outcome: AssetChange | None) -> None:
        self.outcome = outcome
        self.reported.emit()

    async def release(self) -> None:
        self._is_released = True
        tasks = [*self._changes, *self._background]
        for task in tasks:
            task.cancel()
        await asyncio.gather(asyncio.to_thread(self._watcher.close), *tasks, return_exceptions=True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and watched is self._play:
            self._context.operations.attempt(self._reload_if_due)
        elif event.type() == QEvent.Type.DragLeave:
            self._hint.hide()
        elif isinstance(event, QDropEvent) and watched is self._stage:
            urls = event.mimeData().urls()
            if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
                event.setDropAction(Qt.DropAction.CopyAction)  # A move would delete the original.
                event.accept()
                self._hint.setGeometry(self._stage.rect().adjusted(8, 8, -8, -8))
                self._hint.raise_()
                self._hint.setVisible(event.type() != QEvent.Type.Drop)
                if event.type() == QEvent.Type.Drop:
                    self.add(paths)
                return True
        return False

    def _start(self, work: Coroutine[Any, Any, None], among: set[asyncio.Task[object]]) -> None:
        if self._is_released:
            work.close()
            return
        among.add(task := self._context.operations.start(work))
        task.add_done_callback(among.discard)

    def change(
        self,
        work: Coroutine[Any, Any, AssetChange | None],
        note: ChangeNote | None = None,
        *,
        reloads: bool = False,
    ) -> None:
        """Do work after any that is under way, with its progress and outcome on the card.

        With `reloads` the game reloads even if only a text file has changed.
        """

        async def change() -> None:
            try:
                async with self._one_change:
                    try:
                        self.outcome = await work
                        self._needs_reload |= reloads
                    except StudioError as error:
                        self.outcome = AssetChange(error.message, [error.next_step or "Try again."])
                    finally:
                        forget()
                        try:
                            await self._take_inventory()
                        finally:
                            self.show_progress("")
            finally:
                work.close()
                forget()

        def forget() -> None:
            if note and not self._is_released:  # Or the creator is told when the game next opens.
                note.discard()

        self._start(change(), self._changes)

    def show_progress(self, text: str) -> None:
        self.progress = text
        self.reported.emit()

    def _on_watcher(self, inventory: Inventory) -> None:
        """React to the watcher's inventory.

        It may be stale, so it is only a reason to look again.
        """
        if self.inventory is None:
            self.inventory = inventory
            self.inventory_changed.emit()
        elif inventory != self.inventory:
            self.files_touched.emit()
            self._start(self._take_inventory(), self._background)
        if self._source_tracker.has_any:
            self._start(self._copy_saved_sources(), self._background)

    async def _copy_saved_sources(self) -> None:
        """Copy in the assets whose source files have been saved again outside the game."""
        async with self._one_copy:
            kept = await self.manager.bring_saved_originals()
        self._reload_if_due()
        if kept:
            self._context.operations.present(
                f"{listed(kept)} has been changed in the game too, so it was not replaced. "
                "Add your file again to replace it."
            )

    async def _take_inventory(self) -> None:
        """Take the inventory, reload the game if due, and note saved assets for the agent."""
        async with self._one_inventory:
            before, self.inventory = (
                self.inventory,
                await asyncio.to_thread(take_inventory, self._folder),
            )
        if before != self.inventory:
            self._needs_reload |= before is not None and before.assets != self.inventory.assets
            self.inventory_changed.emit()
        self._reload_if_due()
        if before and not self._endings and not self._one_change.locked():
            saved = [
                p for p, asset in self.inventory.assets.items() if asset != before.assets.get(p)
            ]
            if saved and self.manager.is_game_idle():
                with contextlib.suppress(StudioError):  # The Play tab tells of a broken game.
                    await self.manager.mention(saved)

    @property
    def _folder(self) -> Path:
        return self._context.game.folder

    def _reload_if_due(self) -> None:
        """Reload the game if its assets have changed.

        A hidden game reloads when it is next shown.
        """
        is_due = self._needs_reload and not self._endings and self._play.isVisible()
        if is_due and self.manager.is_game_idle():
            self._needs_reload = False
            self._play.game_screen.load(unasked=True)

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.TurnStarted | events.Rewound) and self.outcome:
            self.report(None)  # Its Undo would now take back more than it did.
        if isinstance(event, events.Checkpointed):
            self._turn_changed_it |= event.changed
        elif isinstance(event, events.TurnFinished | events.Rewound):
            is_shown = self._turn_changed_it or isinstance(event, events.Rewound)
            self._turn_changed_it = False
            self._endings += 1
            self._start(self._after_ending(is_shown), self._background)

    async def _after_ending(self, is_shown: bool) -> None:
        """Take the inventory after a turn or a rewind.

        With `is_shown` the page loads or offers that version itself, so no reload is due for its
        assets.
        """
        try:
            await self._take_inventory()
            self._needs_reload &= not is_shown
        finally:
            self._endings -= 1
        self._reload_if_due()
