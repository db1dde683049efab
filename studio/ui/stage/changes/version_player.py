"""Plays a saved version, from a copy, at an address of its own and with no saved game."""

import asyncio
import contextlib
import secrets
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.base.errors import StudioError
from studio.games.checkpoints import Checkpoint
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.view import GameView
from studio.sandbox import SandboxError
from studio.ui.stage.changes.strip import store_thumbnail, title_of
from studio.ui.stage.commands import button_for
from studio.ui.stage.stage_context import StageContext
from studio.ui.stage.toast import HOW_TO_LEAVE, Toast, pointer_lock_hint
from studio.ui.views import PREVIEWS
from studio.ui.views.interface import Preview, PreviewOptions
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
    set_caption,
)
from studio.workspace.checkpoint_preview import open_checkpoint

_PICTURE_SECONDS = 1.2
_ADVICE_CHARACTERS = 600
_FROZEN = "This version has frozen."
_UNTOUCHED = "Your game and its saved game stay as they are."


class VersionPlayer(QWidget):
    gave_up = Signal()
    """The creator has declined to set up what playing needs."""

    def __init__(self, context: StageContext, name: str, outside: QWidget) -> None:
        """`name` is the game's accessible name, and `outside` gets the keys that it gives up."""
        super().__init__()
        self._context, self._name, self._outside = context, name, outside
        self._checkpoint: Checkpoint
        self._work: asyncio.Task[object] | None = None
        self._download = False

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for each in (self._headline, self._advice):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._bar, self._again = busy_bar(), button("", self._try_again)
        self._bar.setFixedWidth(160)
        centred = (row(STRETCH, part, STRETCH) for part in (self._bar, self._again))
        parts = (STRETCH, self._headline, self._advice, 6, *centred, STRETCH)
        self._pages = QStackedWidget()
        self._pages.addWidget(frame("card", column(*parts, margins=(30, 0, 30, 0))))
        self._status = OneLine(kind="small")
        mute = button_for(context.mute, "speaker-high", "speaker-slash")
        layout = column(self._pages, row(self._status, STRETCH, mute), gap=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def play(self, checkpoint: Checkpoint, *, download: bool = False) -> None:
        self._checkpoint = checkpoint
        self._say(_UNTOUCHED)
        self._show_progress("Getting ready", "")
        self.stop()
        self._work = self._context.operations.start(
            self._play(checkpoint, download, self._work), self
        )

    async def release(self) -> None:
        self.stop()
        if self._work:
            await asyncio.wait([self._work])

    def stop(self) -> None:
        if self._work and not self._work.cancelling():
            self._work.cancel()

    def _try_again(self) -> None:
        self.play(self._checkpoint, download=self._download)

    async def _play(
        self, checkpoint: Checkpoint, download: bool, last: "asyncio.Task[object] | None"
    ) -> None:
        if last:
            await asyncio.wait([last])
        context = self._context
        if not (
            await context.readiness.ensure("sandbox")
            and await context.readiness.ensure(context.workspace.runtime.needs.to_show)
        ):
            self.gave_up.emit()
            return
        try:
            async with open_checkpoint(
                context.workspace, checkpoint.id, self._show_progress, download=download
            ) as session:
                target = await session.start(on_stage=True)
                options = PreviewOptions(
                    id=secrets.token_hex(8),
                    title=title_of(checkpoint),
                    saves=None,
                    on_missing=lambda path: self._say(f"Missing file: {path}", "bad"),
                    on_error=lambda text: None,
                )
                preview = PREVIEWS[target.runtime](options)
                try:
                    await preview.serve(target)
                    await self._show(preview, checkpoint)
                finally:
                    await preview.close()
        except (StudioError, SandboxError) as error:
            self._show_why_not(error)

    async def _show(self, preview: Preview, checkpoint: Checkpoint) -> None:
        """Show the version until this is canceled, or the game's process ends."""
        loaded, crashed = asyncio.Event(), asyncio.Event()
        view = preview.make_view(self, partial(self._connect, loaded=loaded, crashed=crashed))
        self._context.mute.toggled.connect(view.set_muted)
        try:
            self._pages.setCurrentIndex(self._pages.addWidget(view))
            if self._outside.hasFocus():  # Or the game's first Space would stop it.
                view.setFocus()
            await loaded.wait()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(crashed.wait(), _PICTURE_SECONDS)
            checkpoints = checkpoints_of(self._context.game)
            is_known = await asyncio.to_thread(checkpoints.pictures.of, checkpoint.content)
            if not is_known and view.isVisible() and not crashed.is_set():
                await asyncio.to_thread(
                    store_thumbnail, checkpoints, checkpoint.content, view.picture()
                )
            await crashed.wait()
            raise StudioError("It crashed.")
        finally:
            self._context.mute.toggled.disconnect(view.set_muted)
            self._pages.removeWidget(view)
            view.release()
            view.deleteLater()

    def _connect(self, view: GameView, loaded: asyncio.Event, crashed: asyncio.Event) -> None:
        view.setAccessibleName(self._name)
        view.loaded.connect(lambda: loaded.set())
        view.crashed.connect(loaded.set)
        view.crashed.connect(crashed.set)
        view.problem.connect(lambda text, file, line: self._say(f"{text} ({file}:{line})", "bad"))
        view.blocked.connect(lambda url: self._say(f"Blocked: {url}", "bad"))
        view.frozen.connect(lambda is_frozen: self._say(_FROZEN if is_frozen else _UNTOUCHED))
        toast = Toast(view)
        view.focused.connect(
            lambda has_keys: toast.show_briefly(HOW_TO_LEAVE) if has_keys else toast.clear_brief()
        )
        view.pointer_locked.connect(lambda: toast.show_briefly(pointer_lock_hint()))
        view.left.connect(lambda: self._outside.setFocus())
        view.message.connect(lambda text: self._say(f"The game says: {text}"))
        view.set_muted(self._context.mute.isChecked())

    def _say(self, text: str, tone: str = "") -> None:
        self._status.setText(self._context.access.mask(text))
        if self._status.property("tone") != tone:
            restyle(self._status, tone=tone)

    def _show_progress(self, step: str, line: str) -> None:
        self._notice(f"{step}…", line, "")

    def _show_why_not(self, error: StudioError | SandboxError) -> None:
        code = error.code if isinstance(error, StudioError) else ""
        self._download = code == "packages_missing"
        if self._download:
            advice = "They go into a temporary copy. Only the package site opens."
            self._notice("This version needs other packages", advice, "Download them")
        elif code == "no_page":
            self._notice("Nothing to play yet", "There was no game yet at that time.", "Try again")
        else:
            text = error.message if isinstance(error, StudioError) else str(error)
            self._notice("This version can’t be played", text.strip(), "Try again")

    def _notice(self, headline: str, advice: str, action: str) -> None:
        self._headline.setText(headline)
        lines = self._context.access.mask(advice)[:_ADVICE_CHARACTERS].splitlines()
        self._advice.setText("\n".join(lines[:10]))
        set_caption(self._again, action)
        self._again.setVisible(bool(action))
        self._bar.setVisible(not action)
        self._pages.setCurrentIndex(0)
