"""Passes a game's errors and prints on to its view's signals, at a bounded cost."""

from collections.abc import Callable

from studio.base.rate_limit import FirstFew, RateLimit
from studio.base.records.playtest import GameError
from studio.base.text import clip, without_escapes
from studio.runtimes.godot.live.messages import Output
from studio.runtimes.view import LEFT_OUT, GameView

_MAX_IN_A_SECOND = 500


class Console:
    def __init__(self, view: GameView, on_missing: Callable[[str], object]) -> None:
        self._view, self._on_missing = view, on_missing
        self._faults, self._warnings = FirstFew(), FirstFew()
        self._limit = RateLimit(_MAX_IN_A_SECOND, 1)

    def start_afresh(self) -> None:
        self._faults.clear()
        self._warnings.clear()

    def hear(self, output: Output) -> None:
        for each in output.printed:
            self._log(each.is_warning, each.text, each.file, each.line, each.times)
        if output.left_out:
            self._log(True, LEFT_OUT, "", 0, output.left_out)
        for warning in filter(self._warnings.passes, map(_bounded, output.logged)):
            self._log(True, *warning, 1)
        for error in filter(self._faults.passes, map(_bounded, output.errors)):
            self._view.problem.emit(*error)
        for path in filter(self._faults.passes, map(clip, output.missing)):
            self._on_missing(path)

    def _log(self, is_warning: bool, text: str, file: str, line: int, times: int) -> None:
        if self._limit.passes():
            self._view.logged.emit(is_warning, without_escapes(clip(text)), clip(file), line, times)


def _bounded(error: GameError) -> tuple[str, str, int]:
    return clip(error.message), clip(error.file), error.line if 0 < error.line < 1 << 31 else 0
