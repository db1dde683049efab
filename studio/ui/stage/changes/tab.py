"""Every checkpoint of the game, whichever chat or program made it, and what each one changed."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileSystemWatcher, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.console.user_commands import save_checkpoint
from studio.games.checkpoints import Checkpoint, TimelineEntry
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.detect import checkpoints_of
from studio.ui.chat import rewind_actions
from studio.ui.chat.cards.playtest_text import has_faults, summary_of
from studio.ui.stage.changes.changed_files import ChangedFiles
from studio.ui.stage.changes.earlier_version import EarlierVersion
from studio.ui.stage.changes.strip import CheckpointStrip, time_of, title_of
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    column,
    frame,
    label,
    restyle,
    row,
    set_tip,
)
from studio.ui.widgets.text_dialog import TextDialog
from studio.workspace.outside.places import stored_places

if TYPE_CHECKING:
    from studio.ui.stage.changes.side_by_side import SideBySide

_SETTLE_MS = 60
_SAVE = "Save a checkpoint"
_HOW = "The game is saved before and after each message. You can also save it yourself."


class ChangesTab(QStackedWidget):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context, self._checkpoints = context, checkpoints_of(context.game)
        self._one_at_a_time = context.pane.chat_actions.one_at_a_time
        self._reading: asyncio.Task[object] | None = None
        self._is_stale = True
        self._both: SideBySide | None = None

        self._strip = CheckpointStrip(self._checkpoints, context.operations, self._is_broken)
        self._files = ChangedFiles(context.workspace, context.operations)
        self._title, self._about = OneLine(kind="title"), OneLine(kind="small")
        self._verdict = OneLine(kind="small")
        self._saves = (button(_SAVE, self._save, "chip"), button(_SAVE, self._save, "primary"))
        self._bars = (busy_bar(), busy_bar())
        share = button("Share this…", self._share)
        set_tip(share, "Save this version as a file, or publish it")
        play = button("Play this version", self._play, "primary")
        back = button("Go back to this", self._go_back_to_chosen)
        compare = button("Side by side", self._compare)
        set_tip(compare, "Play this version beside the newest one")
        for each in (play, compare, back, share):
            each.setProperty("compact", True)
        actions = row(play, compare, back, share, STRETCH, gap=6)
        self._outside = button("Outside the game…", self._show_outside, "chip")
        set_tip(self._outside, "Take back what the agent changed in the places that you opened")
        about = column(self._title, self._about, self._verdict, gap=2)
        heading = row(about, STRETCH, column(self._saves[0], self._outside, gap=4))
        layout = column(self._strip, self._bars[0], heading, 2, actions, 2)
        layout.addWidget(self._files, 1)
        self._timeline = frame("", layout)

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        centred = (row(STRETCH, part, STRETCH) for part in (self._saves[1], self._bars[1]))
        parts = (STRETCH, self._headline, self._advice, 6, *centred, STRETCH)
        self._notice = frame("card", column(*parts, margins=(40, 0, 40, 0)))
        self._earlier = EarlierVersion(context, self._go_back)
        for page in (self._notice, self._timeline, self._earlier):
            self.addWidget(page)
        for part in (*self._bars, self._saves[1], self._outside):
            part.hide()

        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._refresh)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._on_stored)
        self._watcher.directoryChanged.connect(self._on_stored)
        self._strip.chosen.connect(self._on_chosen)
        self._files.brought_back.connect(self._on_brought_back)
        self._earlier.left.connect(self._leave_earlier)
        context.chat_event.connect(self._on_event)
        context.working.connect(self._set_working)
        self._set_working(any(chat.busy for chat in context.studio.chats.of(context.game)))

    async def release(self) -> None:
        self._watcher.blockSignals(True)
        self._settled.stop()
        await self._earlier.release()
        if self._both:
            await self._both.release()

    def showEvent(self, event: QShowEvent) -> None:
        self._is_stale = True
        self._refresh()

    def _on_event(self, event: object) -> None:
        """Refresh after each new checkpoint, as a disk may give no notice of changes."""
        if isinstance(event, events.Checkpointed | events.Playtested | events.Rewound):
            self._on_stored()

    def _on_stored(self) -> None:
        self._is_stale = True
        if self.isVisible() and not self._settled.isActive():
            self._settled.start()

    def _on_brought_back(self) -> None:
        self._context.file_saved.emit()
        self._strip.choose_newest()
        self._on_stored()

    def _refresh(self) -> None:
        if self._reading is None or self._reading.done():
            self._reading = self._context.operations.start(self._read(), self)

    async def _read(self) -> None:
        while self._is_stale:
            self._is_stale = False
            try:
                self._watch()
                moments = await asyncio.to_thread(self._checkpoints.moments)
                places = await asyncio.to_thread(stored_places, self._context.game)
            except StudioError as error:
                self._show([], "The checkpoints can’t be read", str(error))
            else:
                self._outside.setVisible(bool(places))
                self._show(moments, "No checkpoints yet", _HOW)

    def _watch(self) -> None:
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for place in self._checkpoints.places_to_watch():
            if place.as_posix() not in watched and place.exists():
                self._watcher.addPath(place.as_posix())

    def _show(self, moments: list[TimelineEntry], headline: str, advice: str) -> None:
        self._strip.set_moments(moments)
        self._show_verdict()  # A play-test comes after its checkpoint.
        self._headline.setText(headline)
        self._advice.setText(advice)
        self._saves[1].show()
        if self.currentWidget() in (self._timeline, self._notice):
            self.setCurrentWidget(self._timeline if moments else self._notice)

    def _on_chosen(self) -> None:
        if moment := self._strip.moment:
            checkpoint = moment.checkpoint
            about = time_of(checkpoint)
            if checkpoint.left_out:
                about += f" · Could not be saved: {some_paths(checkpoint.left_out)}"
            self._title.setText(title_of(checkpoint))
            self._about.setText(about)
            set_tip(self._title, title_of(checkpoint))
            set_tip(self._about, about)
            self._files.show_moment(moment)
            self._show_verdict()

    def _is_broken(self, content: str) -> bool:
        with contextlib.suppress(StudioError):
            played = self._context.studio.store.last_playtest(self._context.game.id, content)
            return played is not None and has_faults(played)
        return False

    def _show_verdict(self) -> None:
        if moment := self._strip.moment:
            store, game = self._context.studio.store, self._context.game
            words, tone = summary_of(store.last_playtest(game.id, moment.checkpoint.content))
            self._verdict.setText(words)
            restyle(self._verdict, tone=tone)

    def _set_working(self, working: bool) -> None:
        for save in self._saves:
            save.setEnabled(not working)

    def _play(self) -> None:
        if moment := self._strip.moment:
            self._earlier.play(moment.checkpoint)
            self.setCurrentWidget(self._earlier)
            self._earlier.setFocus()

    def _compare(self) -> None:
        from studio.ui.stage.changes.side_by_side import SideBySide, newest_first

        async def compare(chosen: Checkpoint) -> None:
            versions = await asyncio.to_thread(newest_first, self._context.game)
            if self._both is None:
                self._both = SideBySide(self._context, self._go_back)
                self._both.left.connect(self._leave_earlier)
                self.addWidget(self._both)
            self._both.play(versions or [chosen], chosen)
            self.setCurrentWidget(self._both)
            self._both.setFocus()

        if moment := self._strip.moment:
            self._one_at_a_time(compare(moment.checkpoint))

    def _leave_earlier(self) -> None:
        self.setCurrentWidget(self._timeline)
        if self.isVisible():
            self._strip.setFocus()

    def _go_back_to_chosen(self) -> None:
        if moment := self._strip.moment:
            self._go_back(moment.checkpoint)

    def _go_back(self, checkpoint: Checkpoint) -> None:
        async def go_back() -> None:
            if await rewind_actions.rewind_to_checkpoint(
                self.window(), self._context.chat, checkpoint.id
            ):
                self._earlier.leave()
                if self._both:
                    self._both.leave()

        self._one_at_a_time(go_back())

    def _share(self) -> None:
        from studio.ui.share.share_dialog import share

        if moment := self._strip.moment:
            self._one_at_a_time(share(self.window(), self._context, moment.checkpoint.id))

    def _show_outside(self) -> None:
        from studio.ui.stage.changes.outside_dialog import show_outside_changes

        self._one_at_a_time(show_outside_changes(self.window(), self._context.game))

    def _save(self) -> None:
        self._one_at_a_time(self._name_and_save())

    async def _name_and_save(self) -> None:
        names: list[str] = []
        title = "Name this checkpoint"
        if await TextDialog(
            self.window(), title, "Saved by you", names.append, one_line=True
        ).ask():
            for bar in self._bars:
                bar.show()
            try:
                await save_checkpoint(self._context.game, names[-1])
            finally:
                for bar in self._bars:
                    bar.hide()
            self._strip.choose_newest()
            self._on_stored()
