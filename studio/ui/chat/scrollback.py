"""A scrolling column that follows its end, and asks for more when it is scrolled to its top."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QScrollArea

from studio.ui.widgets.basic import (
    STRETCH,
    button,
    clear_layout,
    column,
    frame,
    label,
    make_scrollable,
)

_NEAR_AN_END, _GAP = 40, 14


class Scrollback(QScrollArea):
    earlier_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Chat")
        self.setProperty("kind", "chat")
        self.welcome = label("Say what to change, and the agent does the rest.", "muted", wrap=True)
        self._more = button("Show earlier messages", self.earlier_wanted.emit, "quiet")
        self._above, self.newest = column(gap=_GAP), column(gap=_GAP)
        parts = (self.welcome, self._more, self._above, self.newest, STRETCH)
        make_scrollable(self, column(*parts, gap=_GAP, margins=(18, 12, 18, 8)))
        self._following = True
        self._from_end: int | None = None
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_up)
        bar.valueChanged.connect(self._on_move)
        bar.actionTriggered.connect(self._on_scroll)
        bar.sliderReleased.connect(self._on_scroll)

    def start_over(self, *, has_earlier: bool) -> None:
        clear_layout(self._above)
        clear_layout(self.newest)
        self._more.setVisible(has_earlier)
        self.follow()

    def add_above(self, *, has_earlier: bool) -> QBoxLayout:
        """Add an empty layout at the top and return it. What is in view stays there as it fills."""
        bar = self.verticalScrollBar()
        self._following, self._from_end = False, bar.maximum() - bar.value()
        self._more.setVisible(has_earlier)
        self._above.insertWidget(0, frame("", items := column(gap=_GAP)))
        return items

    def follow(self) -> None:
        """Scroll to the end, and stay there as the content grows."""
        self._following, self._from_end = True, None
        self._keep_up(0, self.verticalScrollBar().maximum())

    def release_anchor(self) -> None:
        """Stop holding the place that `add_above` kept, as new content now comes at the end."""
        self._from_end = None

    def _keep_up(self, _: int, end: int) -> None:
        if self._following or self._from_end is not None:
            self.verticalScrollBar().setValue(end - (self._from_end or 0))

    def _on_move(self, position: int) -> None:
        self._following = position >= self.verticalScrollBar().maximum() - _NEAR_AN_END

    def _on_scroll(self) -> None:
        self.release_anchor()
        QTimer.singleShot(0, self, self._ask_at_top)  # The bar has yet to move.

    def _ask_at_top(self) -> None:
        bar = self.verticalScrollBar()
        is_at_top = bar.value() <= _NEAR_AN_END and not bar.isSliderDown()
        if is_at_top and self._more.isVisible() and self._from_end is None:
            self.earlier_wanted.emit()
