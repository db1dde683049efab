"""The agent's tool calls: one line for a run of them, which opens to each one's diff or output."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSizePolicy, QWidget

from studio.base.records.events import ToolCall, ToolResult
from studio.chat.tool_call_text import describe_call, summarize
from studio.ui.widgets.basic import code_box, column, restyle, reveal
from studio.ui.widgets.diff_colours import DiffColours
from studio.ui.widgets.theme import set_icon

_DETAIL_LINES = 14
_NOT_DONE = {"error": "Failed", "canceled": "Stopped", "interrupted": "Interrupted"}


class _Fold(QPushButton):
    """A line of text with an arrow, shortened to fit, that opens and closes what is below it."""

    def __init__(self) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setProperty("kind", "quiet")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.toggled.connect(self._point)
        self._point(False)

    def set_caption(self, words: str) -> None:
        self.setAccessibleName(words)
        room = self.width() - self.iconSize().width() - 16
        shown = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, room)
        self.setText(shown.replace("&", "&&"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_caption(self.accessibleName())

    def _point(self, is_open: bool) -> None:
        set_icon(self, "caret-down" if is_open else "caret-right")


class StepRow(QWidget):
    """One tool call, which opens to its diff or its output."""

    def __init__(self, call: ToolCall) -> None:
        super().__init__()
        self.words = describe_call(call)
        self.result: ToolResult | None = None
        self._fold = _Fold()
        self._fold.set_caption(f"{self.words.doing}…")
        self._fold.toggled.connect(self._show_detail)
        self._fold.clicked.connect(lambda: reveal(self))
        self._detail: QPlainTextEdit | None = None
        self._layout = column(self._fold, gap=2, margins=(18, 0, 0, 0))
        self.setLayout(self._layout)

    @property
    def went_wrong(self) -> bool:
        return self.result is not None and self.result.status != "ok"

    def finish(self, result: ToolResult) -> None:
        self.result = result
        if result.status == "ok":
            self._fold.set_caption(self.words.done)
        else:
            doing = self.words.doing[0].lower() + self.words.doing[1:]
            self._fold.set_caption(f"{_NOT_DONE[result.status]}: {doing}")
            restyle(self._fold, tone="bad" if result.status == "error" else "warning")
        self._show_detail(self._fold.isChecked())

    def _show_detail(self, wanted: bool) -> None:
        if self._detail:
            self._detail.hide()
            self._detail.deleteLater()
            self._detail = None
        if not wanted:
            return
        diff = self.result and self.result.file and self.result.file.diff
        text = diff or (self.result.text if self.result else "Still running.")
        if self.words.tool == "run_command":
            text = f"$ {self.words.subject}\n{text}"
        self._detail = box = code_box("Details of the step", text)
        if diff:
            DiffColours(box)
        self._layout.addWidget(box)
        box.ensurePolished()
        lines = min(_DETAIL_LINES, sum(len(line) // 40 + 1 for line in text.split("\n")))
        box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 26)


class StepList(QWidget):
    """A run of tool calls under one summary line. A failed one stays in sight when folded."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: list[StepRow] = []
        self._fold = _Fold()
        self._fold.toggled.connect(self._update)
        self._layout = column(self._fold, gap=0)
        self.setLayout(self._layout)

    def begin(self, call: ToolCall) -> None:
        self._steps.append(StepRow(call))
        self._layout.addWidget(self._steps[-1])
        self._update()

    def finish(self, result: ToolResult) -> None:
        self._steps[-1].finish(result)
        self._update()

    def _update(self) -> None:
        last = self._steps[-1]
        done = [step.words for step in self._steps if step.result and not step.went_wrong]
        tried = "Tried a step" if len(self._steps) == 1 else f"Tried {len(self._steps)} steps"
        self._fold.set_caption(summarize(done) or tried if last.result else f"{last.words.doing}…")
        for step in self._steps:
            step.setVisible(self._fold.isChecked() or step.went_wrong)
