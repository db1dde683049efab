"""Keeps a shell command from replacing a file with a partial view of it.

A text that the command spells out for a file is judged before it runs. Any other way of writing,
such as a script, shows only in the record of its step, so that is judged afterwards and undone.
Only text that the model typed is judged, and never what a program or the creator made.
"""

import asyncio
import contextlib
import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.game_files import GameFiles, decode
from studio.games.access.step_recorder import RecordedStep
from studio.games.access.unsaved_paths import relative_path
from studio.games.checkpoints import Scope
from studio.games.checkpoints.step_changes import ChangedBytes
from studio.guard.access_prompt import Refusal
from studio.guard.gate.typed_files import TypedFiles, typed_files
from studio.harness.placeholders import placeholder_advice
from studio.harness.text_file import MAX_BYTES
from studio.harness.unseen import is_made_of, line_counts, with_escapes_read
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.protection import secret_paths
from studio.workspace.workspace import Workspace

_MAX_SOUGHT = 200  # Lines that are not whole lines of what was typed, and are sought within it.

CutAdvice = Callable[[str, bytes, str], str | None]
"""Given a file's path, its bytes and a new text, says why that drops what the model never saw."""


class CommandWrites:
    """One command. Call `check` before it runs, and `undo` once its step has ended."""

    def __init__(
        self,
        workspace: Workspace,
        command: str,
        *,
        cut_advice: CutAdvice,
        typed_earlier: Callable[[], str],
    ) -> None:
        self._game, self._steps = workspace.game.folder, workspace.sandboxes.steps
        self._hides, self.command = workspace.access.restrictions().hides, command
        self._cut_advice, self._typed_earlier = cut_advice, typed_earlier

    @functools.cached_property
    def _typed(self) -> TypedFiles:
        return typed_files(self.command)

    async def check(self, opened: Sequence[str | os.PathLike[str]]) -> None:
        """Raise Refusal if a text that the command spells out would lose lines by mistake.

        `opened` are the places outside the game that it can change.
        """
        if ">" in self.command or "tee" in self.command:
            await asyncio.to_thread(self._check, [self._game, *map(Path, opened)])

    async def undo(self, step: RecordedStep) -> str:
        """Restore each file that lost lines by mistake, and tell the model. Else return ""."""
        notes = []
        with contextlib.suppress(StudioError):  # The game's checkpoints still hold each file.
            found = await asyncio.to_thread(lambda: list(self._cut(step))) if step.scans else []
            for (path, old, new), advice in found:
                from studio.workspace.editing.disk import write_file  # Most starts never need it.

                async with self._steps.agents(Scope(path)):
                    writing = asyncio.to_thread(write_file, self._game, path, old, new)
                    if await uninterrupted(writing):
                        notes += [f"The command ran, but its change to {path} was undone.", advice]
        return " ".join(notes)

    def _check(self, places: Sequence[Path]) -> None:
        for name, after in self._typed.texts.items():
            path, before = self._read(name, places)
            # A text with little of the old one may be meant for a file that is not yet there.
            is_whole = bool(before) and is_made_of(decode(before), after)
            others = [text for each, text in self._typed.texts.items() if each != name]
            elsewhere = line_counts("\n".join(others)) if before else Counter()
            if before and (advice := self._advice(path, before, after, elsewhere, is_whole)):
                raise Refusal(f"The command did not run, as it would replace {path}. {advice}")

    def _cut(self, step: RecordedStep) -> Iterator[tuple[ChangedBytes, str]]:
        changed = self._steps.checkpoints.changed_bytes(step.scans[0], step.scans[-1])
        changed = [each for each in changed if not self._hides(self._game / each.path)]
        if not any(each.old for each in changed):
            return
        lines = {each.path: [line_counts(decode(side)) for side in each[1:]] for each in changed}
        command = with_escapes_read(self.command)
        is_typed = _TypedText(f"{command}\n{self._typed_earlier()}").has_most_of
        is_in_command = _TypedText(command).has_most_of
        for each in changed:
            old, new = lines[each.path]
            if not (new and old - new and is_typed(new - old)):
                continue
            # A copy of the whole old file is only a backup.
            others = (lines[one.path] for one in changed if one != each and one.new != each.old)
            elsewhere = sum((after - before for before, after in others), Counter[str]())
            # With no sign of the command in it, a file that only lost lines may be the creator's.
            is_its_own = new - old or each.path.rpartition("/")[2] in command or is_in_command(new)
            is_whole = bool(is_its_own) and is_typed(new)
            if advice := self._advice(each.path, each.old, decode(each.new), elsewhere, is_whole):
                yield each, advice

    def _advice(
        self, path: str, before: bytes, after: str, elsewhere: Counter[str], is_whole: bool
    ) -> str | None:
        """Judge a new text. Lines that go `elsewhere` are not lost.

        `is_whole` says that the model gave all of the text, and not only a change to it.
        """
        moved, old = elsewhere - line_counts(after), decode(before).splitlines()
        stays = "\n".join(line for line in old if line.strip() not in moved)
        if advice := placeholder_advice(stays, after):
            return advice
        if not is_whole or self._typed.removes(path):
            return None
        return self._cut_advice(path, before, "\n".join((after, *moved.elements())))

    def _read(self, name: str, places: Sequence[Path]) -> tuple[str, bytes]:
        """Give a file's name as the file tools do, and its bytes if the command may read them."""
        for place in places:
            top = path_inside(place)
            if name == top or name.startswith(f"{top}/") or place == self._game:
                folder = place.parent if name == top else place
                inside = place.name if name == top else name.removeprefix(f"{top}/")
                path = relative_path(folder, inside)
                if path and not self._hides(folder / path) and not self._is_secret(folder / path):
                    data = GameFiles(folder).read(path, MAX_BYTES + 1) or b""
                    return path if place == self._game else name, data * (len(data) <= MAX_BYTES)
        return name, b""

    def _is_secret(self, path: Path) -> bool:
        secrets = () if path.is_relative_to(self._game) else secret_paths()
        return any(path.is_relative_to(os.path.realpath(each)) for each in secrets)


class _TypedText:
    def __init__(self, text: str) -> None:
        self._text, self._lines = text, line_counts(text)

    def has_most_of(self, lines: Counter[str]) -> bool:
        """Tell whether most of these lines were typed, be it inside a script's string."""
        others = [line for line in lines if line not in self._lines]
        missing = [line for line in others[:_MAX_SOUGHT] if line not in self._text]
        untyped = sum(lines[line] for line in (*missing, *others[_MAX_SOUGHT:]))
        return not untyped or 2 * untyped < lines.total()
