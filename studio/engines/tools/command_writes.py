"""Keeps a shell command from replacing a file with a partial view of it.

A text that the command spells out for a file is judged before it runs. Any other way of writing,
such as a script, shows only afterwards, so the files that the command names are then compared with
what they were. Only text that the model typed is judged: a program's output and the creator's saves
never are. Every call blocks.
"""

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.game_files import GameFiles, decode
from studio.games.access.restrictions import Restrictions
from studio.games.access.unsaved_paths import relative_path
from studio.guard.access_prompt import Refusal
from studio.guard.gate.typed_files import typed_files
from studio.harness.placeholders import placeholder_advice
from studio.harness.text_file import MAX_BYTES
from studio.harness.unseen import line_counts, with_escapes_read
from studio.sandbox.host.guest_paths import path_inside
from studio.workspace.editing.disk import write_file

_MAX_WORDS, _MAX_FILES = 5000, 50
_MAX_NEW_LINES = 5000  # A command has room for no more.

CutAdvice = Callable[[str, bytes, str], str | None]
"""Given a file's path, its bytes and a new text, says why that drops what the model never saw."""


class CommandWrites:
    """One command. Call `check` before it runs, and `put_back` after it, within its step."""

    def __init__(
        self,
        game: Path,
        restrictions: Restrictions,
        command: str,
        *,
        cut_advice: CutAdvice,
        typed_earlier: Callable[[], str],
    ) -> None:
        self._game, self._restrictions, self.command = game, restrictions, command
        self._cut_advice, self._typed_earlier = cut_advice, typed_earlier
        self._files = GameFiles(game)
        self._before: dict[str, bytes] = {}

    def check(self) -> None:
        """Raise Refusal if a text that the command spells out would lose lines by mistake."""
        self._typed = typed_files(self.command)
        self._removed = set(self._in_game(self._typed.removed))
        for name, text in self._typed.texts.items():
            for path in self._in_game([name]):
                if (before := self._read(path)) and (advice := self._advice(path, before, text)):
                    raise Refusal(f"The command did not run, as it would replace {path}. {advice}")
        named = dict.fromkeys(self._in_game(self._typed.named[:_MAX_WORDS]))
        found = ((path, data) for path in named if (data := self._read(path)))
        self._before = dict(islice(found, _MAX_FILES))

    def put_back(self) -> str:
        """Restore each named file that lost lines by mistake, and tell the model. Else give ""."""
        notes = []
        for path, before in self._before.items():
            now = self._read(path)
            if not now or now == before:
                continue
            old, new = line_counts(decode(before)), line_counts(after := decode(now))
            if not (old - new and self._is_typed(new - old)):
                continue
            advice = self._advice(path, before, after, is_whole=self._is_typed(new))
            with contextlib.suppress(StudioError):  # Its checkpoint still holds it.
                if advice and write_file(self._game, path, before, now):
                    notes.append(f"The command ran, but its change to {path} was undone. {advice}")
        return "\n".join(notes)

    def _advice(self, path: str, before: bytes, after: str, *, is_whole: bool = True) -> str | None:
        """`is_whole` says that the model gave the whole text, and not only a change to it."""
        if advice := placeholder_advice(decode(before), after):
            return advice
        is_judged = is_whole and path not in self._removed
        return self._cut_advice(path, before, after) if is_judged else None

    def _is_typed(self, lines: Counter[str]) -> bool:
        """Tell whether most of these lines stand in the command, or in what it may have moved."""
        typed = with_escapes_read(self.command)
        earlier = line_counts(self._typed_earlier() if self._typed.moves_files else "")
        if len(lines) > _MAX_NEW_LINES + len(earlier):
            return False
        found = sum(count for line, count in lines.items() if line in earlier or line in typed)
        return 2 * found > lines.total() or not lines

    def _in_game(self, names: Iterable[str]) -> Iterable[str]:
        """Yield the real path in the game of each name that is there and may be read."""
        top = f"{path_inside(self._game)}/"
        for name in names:
            on_host = self._game / name.removeprefix(top)
            if on_host.is_relative_to(self._game) and os.path.isfile(on_host):
                path = relative_path(self._game, str(on_host))
                if path and not self._restrictions.hides(self._game / path):
                    yield path

    def _read(self, path: str) -> bytes | None:
        data = self._files.read(path, MAX_BYTES + 1)
        return data if data and len(data) <= MAX_BYTES else None
