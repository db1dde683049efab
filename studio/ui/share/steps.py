"""A sheet that starts with a form, does one piece of work, and may ask questions on the way."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QPlainTextEdit, QPushButton, QWidget

from studio.base.errors import StudioError
from studio.runtimes.interface import InstallPlan
from studio.sandbox import SandboxError
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    frame,
    label,
    row,
    set_caption,
)
from studio.ui.widgets.confirm import WritingSheet
from studio.ui.widgets.operations import Operations

TEXT_WIDTH = 504  # The sheet's, within its margins.
BRIEF, TALL = 62, 150  # The heights of a box of text: three lines, and eight.


class Answer(NamedTuple):
    words: str
    act: Callable[[], object]


class TextBox(QPlainTextEdit):
    """Plain text that can be copied, and scrolls if there is much of it."""

    def __init__(self, name: str, height: int) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFixedHeight(height)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def inset(*parts: QWidget) -> QWidget:
    return frame("inset", row(*parts, gap=14, margins=(12, 8, 12, 8)))


def tab_button(name: str, on_click: Callable[[], object]) -> QPushButton:
    made = button(name, on_click, "tab")
    made.setCheckable(True)
    made.setProperty("narrow", True)
    return made


class StepSheet(WritingSheet):
    """Each page is a heading, a sentence, some of the sheet's parts, and up to three buttons."""

    working = ""
    """The heading while the work goes on."""
    failed = ""
    """The heading once it has failed."""

    def __init__(self, window: QWidget, title: str, operations: Operations) -> None:
        super().__init__(window, title)
        self._operations = operations
        self._work: asyncio.Task[object] | None = None
        self._is_stopping = False
        self._heading, self._about = label(kind="heading"), label(kind="muted", wrap=True)
        self._bar, self._line = busy_bar(), OneLine(kind="small")
        self._message = TextBox("Details", BRIEF)
        self._message_box = inset(self._message)
        self._parts: tuple[QWidget, ...] = ()
        self._answers: Sequence[Answer | None] = ()
        self._buttons = [self._button(0, ""), self._button(1, ""), self._button(2, "primary")]
        self.go_back = Answer("Back", lambda: operations.start(self._back_to_form(), self))

    def show_form(self) -> None:
        """Show the first page."""
        raise NotImplementedError

    async def run(self) -> bool:
        """Show the sheet until it is closed, and end its work. False if it was canceled."""
        self.show_form()
        try:
            return await self.ask()
        finally:
            await self._stop()

    def arrange(self, *parts: QWidget) -> None:
        """Give the sheet all of its parts, in their order."""
        self._parts = (self._message_box, *parts, self._bar, self._line)
        for words in (self._about, self._line):
            words.setFixedWidth(TEXT_WIDTH)
        aside, back, go = self._buttons
        self.fill(self._heading, self._about, *self._parts, 8, row(aside, STRETCH, back, go))

    def show_page(
        self,
        heading: str,
        about: str,
        *parts: QWidget,
        aside: Answer | None = None,
        back: Answer | None = None,
        go: Answer | None = None,
        takes_enter: bool = False,
    ) -> None:
        """Show a page. Without `takes_enter`, a held Enter or Space does not run on through it."""
        self._heading.setText(heading)
        self._about.setText(about)
        self._about.setVisible(bool(about))
        for part in sorted(self._parts, key=lambda part: part in parts):
            part.setVisible(part in parts)
        self._answers = (aside, back, go)
        for target, answer in zip(self._buttons, self._answers, strict=True):
            set_caption(target, answer.words if answer else "")
            target.setVisible(answer is not None)
        self.fit()
        self._buttons[-1].setDefault(takes_enter)
        (self._buttons[-1] if takes_enter else self).setFocus()

    def fit(self) -> None:
        """Fit the present page and centre again, so a tall page stays inside a small window."""
        for layout in self.findChildren(QLayout):
            layout.invalidate()
        if own := self.layout():
            own.activate()
        if self.isVisible():
            middle = self._window.mapToGlobal(self._window.rect().center())
            self.move(self.pos() + middle - self.frameGeometry().center())

    def message(self, text: str) -> QWidget:
        """Return the part that shows this text."""
        self._message.setPlainText(text)
        self._message.setFixedHeight(TALL if "\n" in text or len(text) > 200 else BRIEF)
        return self._message_box

    def begin(self, work: Callable[[], Awaitable[object]]) -> None:
        """Start the sheet's work. A failure becomes a page."""
        self._is_stopping = False
        self.show_progress("Getting ready")
        self._work = self._operations.start(self._guarded(work))

    def show_progress(self, step: str, line: str = "") -> None:
        if not self._is_stopping:
            if self._bar.isHidden():
                stop = self.go_back._replace(words="Stop")
                self.show_page(self.working, step, self._bar, self._line, back=stop)
            self._about.setText(f"{step}…")
            self._line.setText(line)

    async def wait_for(self, words: str, heading: str, about: str, *parts: QWidget) -> None:
        """Show a page in the course of the work, and wait until `words` is clicked."""
        clicked = asyncio.Event()
        self.show_page(heading, about, *parts, back=self.go_back, go=Answer(words, clicked.set))
        await clicked.wait()

    async def ask_to_install(self, plan: InstallPlan) -> Sequence[str]:
        about = (
            "This version needs packages that are not on this computer. They go into a temporary "
            "copy, and your game does not change."
        )
        sites = "\n".join(f"- {host}" for host in plan.other_hosts)
        text = f"Besides the usual download site, the game asks for these sites:\n{sites}"
        parts = [self.message(text)] if sites else []
        await self.wait_for("Download", "Download packages?", about, *parts)
        return plan.other_hosts

    def _button(self, place: int, kind: str) -> QPushButton:
        def answer() -> None:
            if chosen := self._answers[place]:
                self._operations.attempt(chosen.act)

        return button("", answer, kind)

    async def _guarded(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except (StudioError, SandboxError) as error:
            message, advice = str(error), ""
            if isinstance(error, StudioError):
                message, advice = error.message.strip(), error.next_step
            if not self._is_stopping:
                self.show_page(self.failed, advice, self.message(message), back=self.go_back)
        except Exception:
            self.show_form()
            raise

    async def _stop(self) -> None:
        """Cancel the work, and wait until its temporary files are gone."""
        self._is_stopping = True
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])

    async def _back_to_form(self) -> None:
        if await self.may_discard():
            self.show_progress("Stopping")
            await self._stop()
            self.show_form()
