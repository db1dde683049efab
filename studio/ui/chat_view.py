"""Shows a chat's events, as they happen and after a restart alike."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from studio.base import events
from studio.ui.pictures import picture_label
from studio.ui.steps import Steps
from studio.ui.text_block import TextBlock
from studio.ui.widgets import STRETCH, button, column, empty_out, frame, label, row, scrolling

_TURNS_AT_A_TIME = 20  # Building widgets for a whole long chat would make opening it slow.
_NEAR_THE_END = 40

# Failures that another key, address or model mends.
_MODEL_TROUBLE = {
    *("wrong_key", "not_allowed", "no_credit", "server_down", "wrong_address", "no_tools"),
    *("unknown_model", "too_long", "printed_code", "silent", "cut_off", "keyring_locked"),
}
_ENDINGS = {
    "canceled": "Stopped. What was finished is kept.",
    "interrupted": "The studio closed before this was finished. Say “carry on” to continue.",
}


class ChatView(QScrollArea):
    retry_wanted = Signal()
    model_wanted = Signal()
    put_back_wanted = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Chat")
        self._items = column(gap=14)
        self._welcome = label(
            "Say what to change, and the agent does the rest.", "muted", wrap=True
        )
        scrolling(self, column(self._welcome, self._items, STRETCH, margins=(18, 18, 18, 8)))
        self._events: list[events.Event] = []
        self._turns_shown = _TURNS_AT_A_TIME
        self._reply: TextBlock | None = None
        self._streamed = ""
        self._steps: Steps | None = None
        self._offers: list[QPushButton] = []
        self._following = True
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_up)
        bar.valueChanged.connect(self._on_scroll)

    def show_history(self, history: Sequence[events.Event]) -> None:
        empty_out(self._items)
        self._reply, self._streamed, self._steps, self._offers = None, "", None, []
        self._events = list(history)
        self._welcome.setVisible(not history)
        starts = [i for i, event in enumerate(history) if isinstance(event, events.TurnStarted)]
        first = starts[-self._turns_shown] if len(starts) > self._turns_shown else 0
        if first:
            self._items.addWidget(button("Show earlier messages", self._show_earlier, "quiet"))
        for event in history[first:]:
            self._show(event)

    def add(self, event: events.Event) -> None:
        self._events.append(event)
        self._welcome.hide()
        self._following |= isinstance(event, events.UserMessage)
        self._show(event)

    def _show(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted():
                while self._offers:
                    self._offers.pop().hide()
            case events.UserMessage():
                self._append(_bubble(event))
            case events.TextDelta():
                self._streamed += event.text
                self._write(self._streamed)
            case events.AssistantMessage():
                self._write(event.text)
                self._reply, self._streamed = None, ""
            case events.Retried():
                if self._reply:
                    self._reply.hide()
                self._reply, self._streamed = None, ""
                self._append(TextBlock("Note", f"{event.reason} Trying again.", "muted"))
            case events.ToolCall():
                if self._steps is None:
                    self._append(steps := Steps())
                    self._steps = steps
                self._steps.begin(event)
            case events.ToolResult() if self._steps:
                self._steps.finish(event)
            case events.Nudged():
                self._append(TextBlock("Note", "The studio asked the model to try again.", "muted"))
            case events.Notice():
                self._append(self._notice(event))
            case events.TurnFinished(error=events.Failure() as failure):
                self._append(self._failure(failure))
            case events.TurnFinished(status=status) if status in _ENDINGS:
                self._append(TextBlock("Note", _ENDINGS[status], "muted"))

    def _append(self, item: QWidget) -> None:
        self._steps = None
        self._items.addWidget(item)

    def _write(self, text: str) -> None:
        if text.strip():
            if self._reply is None:
                self._reply = TextBlock("Reply")
                self._append(self._reply)
            self._reply.set_markdown(text)

    def _notice(self, notice: events.Notice) -> QWidget:
        actions = []
        if notice.quarantine_id:
            actions.append(button("Put it back", lambda: None))
            wanted = partial(self.put_back_wanted.emit, notice.quarantine_id, actions[0])
            actions[0].clicked.connect(lambda: wanted())
        return _card("warning", [TextBlock("Notice", notice.text)], actions)

    def _failure(self, failure: events.Failure) -> QWidget:
        self._offers = [button("Try again", self.retry_wanted.emit)]
        if failure.code in _MODEL_TROUBLE:
            self._offers.append(button("Model settings", self.model_wanted.emit))
        words = [
            TextBlock("Problem", failure.message),
            TextBlock("Next", failure.next_step, "muted"),
        ]
        return _card("bad", words, self._offers)

    def _show_earlier(self) -> None:
        self._turns_shown += _TURNS_AT_A_TIME
        self._following = False
        self.show_history(self._events)

    def _keep_up(self, _: int, end: int) -> None:
        if self._following:
            self.verticalScrollBar().setValue(end)

    def _on_scroll(self, position: int) -> None:
        self._following = position >= self.verticalScrollBar().maximum() - _NEAR_THE_END


def _bubble(message: events.UserMessage) -> QWidget:
    content = column(margins=(13, 10, 13, 10))
    for picture in message.pictures:
        content.addWidget(picture_label(picture, 120), alignment=Qt.AlignmentFlag.AlignLeft)
    if message.text:
        content.addWidget(TextBlock("Your message", message.text))
    return frame("", row(50, frame("bubble", content), gap=0))


def _card(tone: str, words: Sequence[QWidget], actions: Sequence[QPushButton]) -> QWidget:
    card = frame("card", column(*words, row(*actions, STRETCH), margins=(14, 14, 14, 12)))
    card.setProperty("tone", tone)
    return card
