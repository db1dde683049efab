"""The page kit: gathers it, lets the creator choose a cover and edit the words, and saves it."""

import asyncio
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QLayout, QStackedWidget, QWidget
from shiboken6 import isValid

from studio.base.errors import StudioError
from studio.base.records.checks import FILM_RATE
from studio.base.records.recording import Recording
from studio.pictures.film import FittedPicture
from studio.runtimes.view import GameView
from studio.share.page_kit.kit import Kit, cover_from, gather, save
from studio.share.page_kit.texts import has_agent_built
from studio.ui.share.export_form import usual_folder
from studio.ui.share.steps import TEXT_WIDTH, Answer, StepSheet, TextBox, inset, tab_button
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, row
from studio.ui.widgets.desktop import show_folder
from studio.ui.widgets.fields import chooser, text_field
from studio.ui.widgets.file_dialogs import choose_files, choose_folder
from studio.workspace.checks.running import checks_of

_PICTURE = QSize(315, 250)
_MY_PLAY, _NONE = "/play", "/none"  # No check has such a name.
_ABOUT = (
    "The studio plays the game, and makes what a page on itch.io needs: a cover, screenshots, "
    "a GIF, a description, credits, and the answers about AI."
)


class KitSheet(StepSheet):
    working, failed = "Making the page kit", "The page kit was not made"

    def __init__(self, window: QWidget, context: StageContext, view: GameView | None) -> None:
        """`view` is the paused game, whose last seconds can be filmed."""
        super().__init__(window, "The page kit", context.operations)
        self._context, self._view = context, view
        self._kit: Kit | None = None
        self._film = chooser("Cut the GIF from")
        self._film.addItem("The longest check that passes", "")
        if view and "recording" in view.features:
            self._film.addItem("The last seconds that I played", _MY_PLAY)
        self._film.addItem("No GIF", _NONE)
        self._form = frame("", column(label(self._film.accessibleName(), "strong"), self._film))

        self._cover, self._gif = _PictureBox("Cover"), _PictureBox("GIF")
        self._covers = chooser("Picture for the cover")
        self._covers.currentIndexChanged.connect(self._show_cover)
        own = button("Use my own…", lambda: self._operations.start(self._add_cover(), self))
        self._cover_words, self._gif_words = label("", "small", wrap=True), label(wrap=True)
        self._description = text_field("Description", "", _PICTURE.height())
        self._credits, self._ai = (TextBox(name, 234) for name in ("Credits", "Answers about AI"))
        pages: dict[str, QLayout] = {
            "Cover": row(
                self._cover, column(self._covers, own, self._cover_words, STRETCH), gap=14
            ),
            "GIF": row(self._gif, column(self._gif_words, STRETCH), gap=14),
            "Description": row(self._description),
            "Credits": row(inset(self._credits)),
            "About AI": row(inset(self._ai)),
        }
        self._pages = QStackedWidget()
        self._tabs = [tab_button(name, partial(self._turn_to, at)) for at, name in enumerate(pages)]
        for layout in pages.values():
            self._pages.addWidget(frame("", layout))
        self._result = frame("", column(row(*self._tabs, STRETCH, gap=2), self._pages))
        self._result.setFixedWidth(TEXT_WIDTH)
        self.arrange(self._form, self._result)
        self._operations.start(self._offer_checks(), self)

    def show_form(self) -> None:
        back, go = Answer("Back", self.reject), Answer("Make it", lambda: self.begin(self._make))
        self.show_page("The page kit", _ABOUT, self._form, back=back, go=go, takes_enter=True)

    async def _offer_checks(self) -> None:
        for name in (await checks_of(self._context.workspace)).names:
            self._film.insertItem(self._film.count() - 1, f"The check {name}", name)

    async def _make(self) -> None:
        context, chosen = self._context, self._film.currentData()
        film: str | Recording | None = None if chosen == _NONE else chosen
        if chosen == _MY_PLAY and self._view:
            if not isValid(self._view):  # A turn has broken the game meanwhile.
                raise StudioError("The game is no longer running.", "Play it, and share again.")
            film, _ = await self._view.last_moments()
        chat_ids = [each.id for each in context.studio.chats.list(context.game)]
        by_agent = has_agent_built(context.studio.store, chat_ids)
        kit = await gather(context.workspace, film, self.show_progress, by_agent=by_agent)
        self._show_kit(kit)
        about = "Choose the cover, and make the description your own."
        await self.wait_for("Save the kit", "Your page kit", about, self._result)
        kit.description = self._description.toPlainText()
        folder = await self._save(kit)
        self.mark_saved()
        self.show_page(
            "The page kit is saved",
            "On itch.io, edit your game’s page, add the pictures and paste the words.",
            self.message(f"Saved in {folder}"),
            aside=Answer("Show folder", lambda: show_folder(folder)),
            go=Answer("Done", self.accept),
            takes_enter=True,
        )

    async def _save(self, kit: Kit) -> Path:
        game, cover = self._context.game, kit.covers[self._covers.currentIndex()]
        above = usual_folder(game)
        while True:
            try:
                return await asyncio.to_thread(save, kit, cover, above / f"{game.file_name}-page")
            except StudioError as error:
                why = self.message(error.message)
                await self.wait_for("Choose a folder…", "It was not saved", error.next_step, why)
                above = await choose_folder(self, "Save the page kit in") or above

    def _show_kit(self, kit: Kit) -> None:
        self._kit = kit
        self._covers.clear()
        self._covers.addItems([each.name for each in kit.covers])
        self._covers.setCurrentIndex(kit.best_cover)
        self._cover_words.setText("Each of the game’s pictures is also saved as a screenshot.")
        self._gif_words.setText(kit.clip.about if kit.clip.gif else f"No GIF. {kit.clip.about}")
        self._gif.show_frames(kit.clip.frames)
        self._gif.setVisible(bool(kit.clip.gif))
        self._description.setPlainText(kit.description)
        self._credits.setPlainText(kit.credits or "The game uses no art from the library.")
        self._ai.setPlainText(kit.about_ai)
        self._turn_to(0)

    def _turn_to(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        for at, tab in enumerate(self._tabs):
            tab.setChecked(at == page)

    def _show_cover(self, index: int) -> None:
        if self._kit and index >= 0:
            self._cover.show_frames([self._kit.covers[index].picture])

    async def _add_cover(self) -> None:
        if self._kit and (paths := await choose_files(self, "Choose a picture for the cover")):
            try:
                self._kit.covers.append(cover := await cover_from(paths[0]))
            except StudioError as error:
                self._cover_words.setText(str(error))
            else:
                self._cover_words.setText("Its middle is cut out, at itch.io’s size.")
                self._covers.addItem(cover.name)
                self._covers.setCurrentIndex(self._covers.count() - 1)


class _PictureBox(QLabel):
    """Shows a picture, or several in a loop."""

    def __init__(self, name: str) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setAccessibleName(name)
        self.setFixedSize(_PICTURE)
        self._frames = deque[QPixmap]()
        self._timer = QTimer(self, interval=1000 // FILM_RATE)
        self._timer.timeout.connect(self._advance)

    def show_frames(self, frames: Sequence[FittedPicture]) -> None:
        self._frames = deque(map(_fitted, frames))
        self._timer.stop()
        self._advance()
        if len(frames) > 1:
            self._timer.start()

    def _advance(self) -> None:
        self.setPixmap(self._frames[0] if self._frames else QPixmap())
        self._frames.rotate(-1)


def _fitted(frame: FittedPicture) -> QPixmap:
    image = QImage(frame.pixels, frame.width, frame.height, QImage.Format.Format_ARGB32).copy()
    picture = QPixmap.fromImage(image)
    picture.setDevicePixelRatio(
        max(frame.width / _PICTURE.width(), frame.height / _PICTURE.height())
    )
    return picture
