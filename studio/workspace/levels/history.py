"""The text of a levels.json as it is edited, with what Undo and Redo lead to."""

from collections.abc import Callable

from studio.workspace.levels.format import LevelSet, read_levels
from studio.workspace.tweaks.json_spans import TweakMistake, UnreadableJson

_MOST_CHARACTERS = 30_000_000  # Of all the steps that can be undone.


class LevelHistory:
    def __init__(self, on_change: Callable[[], object]) -> None:
        self._on_change = on_change
        self._text = ""
        self._undone: list[tuple[str, int]] = []
        self._done: list[tuple[str, int]] = []
        self.index = 0
        """The level on show. Undo goes back to the one that it changes."""
        self.found: LevelSet | None = None
        self.mistake: TweakMistake | None = None
        """Why `found` is None."""

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def text(self) -> str:
        return self._text

    def load(self, text: str) -> None:
        self._done, self._undone = [], []
        self._show(text, self.index)

    def replace(self, text: str, index: int | None = None) -> None:
        """Take a step that can be undone, and then show the level at `index`."""
        if text != self._text:
            self._done = [*self._done, (self._text, self.index)]
            del self._done[: -max(_MOST_CHARACTERS // (len(text) + 1), 1)]
            self._undone = []
            self._show(text, self.index if index is None else index)

    def turn_to(self, index: int) -> None:
        self.index = index
        self._on_change()

    def undo(self) -> None:
        self._step(self._done, self._undone)

    def redo(self) -> None:
        self._step(self._undone, self._done)

    def _step(self, source: list[tuple[str, int]], target: list[tuple[str, int]]) -> None:
        if source:
            text, index = source.pop()
            target.append((self._text, index))
            self._show(text, index)

    def _show(self, text: str, index: int) -> None:
        self._text = text
        try:
            self.found, self.mistake = read_levels(text), None
            self.index = min(index, len(self.found.levels) - 1)
        except UnreadableJson as error:
            self.found, self.mistake = None, error.mistake
        self._on_change()
