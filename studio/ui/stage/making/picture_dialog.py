"""Has the connected service make pictures, and adds the one that the creator chooses."""

import asyncio
import contextlib
import re

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget
from shiboken6 import isValid

from studio.base.errors import StudioError
from studio.base.records.conversation import File
from studio.models.images.service import PictureService, connected_service
from studio.runtimes.detect import asset_root_of
from studio.ui.setup.picture_service_dialog import PictureServiceDialog
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.making.candidate_strip import CandidateStrip
from studio.ui.stage.making.file_name import FileName
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    busy_bar,
    button,
    label,
    restyle,
    row,
    set_caption,
)
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.fields import captioned, chooser, line
from studio.ui.widgets.sheet import Sheet
from studio.workspace.assets.names import printable
from studio.workspace.generated.candidates import Candidate, Candidates
from studio.workspace.generated.generator import (
    MAX_COUNT,
    MAX_PROMPT,
    PictureKind,
    PictureRequest,
    check_allowed,
    generate,
)
from studio.workspace.generated.style import MAX_WORDS, Style, read_style, write_style

_WIDTH = 700
_MAX_LISTED = 500
_KINDS: dict[str, tuple[PictureKind, int]] = {
    "A character or a thing": ("sprite", 1),
    "An animation, 4 frames": ("sprite", 4),
    "An animation, 6 frames": ("sprite", 6),
    "A wide background": ("wide", 1),
    "A tall background": ("tall", 1),
    "A square picture": ("square", 1),
}
_FILLER = {"a", "an", "the", "of", "with", "in", "on", "and"}


async def make_picture(window: QWidget, context: StageContext, controller: AssetController) -> None:
    """Connect a service if none is, show the dialog, and add what is chosen in it."""
    if connected_service() is None:
        await PictureServiceDialog(window, context.studio, context.operations).ask()
    if (service := connected_service()) is None:
        return
    folder, restrictions = context.game.folder, context.access.restrictions()
    style = await asyncio.to_thread(read_style, folder, restrictions)
    earlier = await asyncio.to_thread(Candidates(context.game.id).latest_first)
    assets = controller.inventory.assets.values() if controller.inventory else ()
    pictures = [each.path for each in assets if each.kind == "picture"][:_MAX_LISTED]
    dialog = PictureDialog(window, context, service, style, pictures, earlier)
    if await dialog.ask():
        if not dialog.style_now.picture:
            path = f"{(await asyncio.to_thread(asset_root_of, folder)).folder}/{dialog.file.name}"
            first = Style(words=dialog.style_now.words, picture=path)
            with contextlib.suppress(StudioError):  # Adding the picture tells of the same cause.
                await write_style(context.workspace, first)
        controller.add([dialog.file])


class PictureDialog(Sheet):
    """Once accepted, `file` is the chosen picture."""

    def __init__(
        self,
        window: QWidget,
        context: StageContext,
        service: PictureService,
        style: Style,
        pictures: list[str],
        earlier: list[Candidate],
    ) -> None:
        super().__init__(window, "Make a picture")
        self._context, self._service, self.style_now = context, service, style
        self._task: asyncio.Task[object] | None = None
        self._has_agreed = service.is_free

        self._prompt, self._words = line("What to draw"), line("The game’s style", style.words)
        self._prompt.setPlaceholderText("A snail with a racing helmet, seen from the side")
        self._prompt.setMaxLength(MAX_PROMPT)
        self._words.setPlaceholderText("Flat colours, thick outlines")
        self._words.setMaxLength(MAX_WORDS)
        self._kind, self._count = chooser("Kind"), chooser("How many")
        self._kind.addItems(list(_KINDS))
        self._count.addItems([f"{n} to choose from" for n in range(2, MAX_COUNT + 1)])
        self._count.insertItem(0, "Just one")
        self._count.setCurrentIndex(1)
        self._like = _picture_chooser("Start from", "Nothing", pictures, "")
        self._match = _picture_chooser("Match the look of", "No picture", pictures, style.picture)
        self._match.setEnabled(service.kind != "local")
        fields = QGridLayout()
        fields.setSpacing(10)
        for field, down, across, span in (
            *((self._prompt, 0, 0, 3), (self._kind, 1, 0, 1), (self._like, 1, 1, 1)),
            *((self._count, 1, 2, 1), (self._words, 2, 0, 2), (self._match, 2, 2, 1)),
        ):
            fields.addLayout(captioned(field), down, across, 1, span)
            fields.setColumnStretch(across, 1)

        self._status, self._progress = label(kind="small", wrap=True), busy_bar()
        self._make = button("Make pictures", self._make_or_stop, "primary")
        self._make.setDefault(True)
        making = row(self._status, self._make, gap=16)
        making.setStretch(0, 1)
        self._strip, self._name = CandidateStrip(), FileName(".png")
        for candidate in reversed(earlier):
            self._strip.prepend(candidate)
        self._add = button("Add to the game", self._accept, "primary")
        self._close = button("Close", self.reject)
        ruler = QWidget()
        ruler.setFixedSize(_WIDTH - 56, 0)
        self.fill(
            *(label("Make a picture", "heading"), ruler, fields, 2, making, self._progress),
            *(self._strip, row(self._name, 8, STRETCH, self._close, self._add)),
        )
        self._strip.itemSelectionChanged.connect(self._on_choice)
        self._say(f"Made by {service.name}. {service.cost_words}")
        self._prompt.setFocus()

    def reject(self) -> None:
        if not self._task:  # A stray Escape would throw away pictures that are being paid for.
            super().reject()

    def _say(self, text: str, tone: str = "") -> None:
        self._status.setText(text)
        restyle(self._status, tone=tone)
        is_busy, has_choice = self._task is not None, self._strip.chosen is not None
        set_caption(self._make, "Stop" if is_busy else "Make pictures")
        restyle(self._make, kind="" if is_busy or has_choice else "primary")
        self._make.setDefault(not is_busy)
        self._progress.setVisible(is_busy)
        self._close.setEnabled(not is_busy)
        self._add.setEnabled(has_choice and not is_busy)
        for part in (self._strip, self._add):
            part.setVisible(self._strip.count() > 0)
        self._name.setVisible(has_choice)

    def _on_choice(self) -> None:
        if chosen := self._strip.chosen:
            words = [w for w in re.findall(r"\w+", chosen.prompt.lower()) if w not in _FILLER]
            self._name.suggest("-".join(words[:3]) or "picture")
        self._say(f"{chosen.about}." if chosen and not self._task else self._status.text())

    def _make_or_stop(self) -> None:
        if self._task:
            self._task.cancel()
        else:
            self._task = self._context.operations.start(self._work(), self)

    async def _work(self) -> None:
        words, tone = (
            "Stopped." + " What was begun may be charged." * (not self._service.is_free),
            "",
        )
        try:
            words, tone = await self._generate()
        except StudioError as error:
            words, tone = str(error), "bad"
        finally:
            self._task = None
            if isValid(self):
                self._say(words, tone)

    async def _generate(self) -> tuple[str, str]:
        """Make the pictures, and return what to say of it, with its tone."""
        context, service, budget = self._context, self._service, self._context.chat.picture_budget
        if not (prompt := self._prompt.text().strip()):
            raise StudioError("Say what to draw.")
        check_allowed(context.access, service, budget)
        kind, frames = _KINDS[self._kind.currentText()]
        count = self._count.currentIndex() + 1
        if not self._has_agreed:
            verb = f"Make {count} pictures" if count > 1 else "Make the picture"
            about = f"{service.name} gets your words and chosen pictures. {service.cost_words}"
            if not await confirm(self, "Pay for pictures?", about, verb):
                return "Nothing was made.", ""
            self._has_agreed = True
        self._say("Making… This can take a minute or more.")
        style = Style(words=self._words.text().strip(), picture=self._match.currentData())
        if style != self.style_now:
            await write_style(context.workspace, style)
            self.style_now = style
        outcome = await generate(
            PictureRequest(prompt, kind, frames, like=self._like.currentData(), candidates=count),
            style,
            access=context.access,
            service=service,
            keys=context.studio.keys,
            budget=budget,
            on_candidate=self._strip.prepend,
        )
        self._strip.setCurrentRow(0)
        if outcome.failures:
            return f"{len(outcome.failures)} could not be made. {outcome.failures[0]}", "warning"
        return f"Choose one, or make more.{outcome.cost_words}", ""

    def _accept(self) -> None:
        if chosen := self._strip.chosen:
            self.file = File(self._name.name(), chosen.picture.png)
            self.accept()


def _picture_chooser(name: str, none: str, paths: list[str], chosen: str) -> QComboBox:
    made = chooser(name)
    made.addItem(none, "")
    for path in dict.fromkeys([*filter(None, [chosen]), *paths]):
        made.addItem(printable(path.rpartition("/")[2]), path)
    made.setCurrentIndex(made.findData(chosen))
    return made
