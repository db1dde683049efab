"""Refuses an outside agent's write that would cut a file down to the part that it has in view.

The studio does not know all that such an agent has seen. So a write is refused only if it looks
like a part that was shown in this turn, without the rest.
"""

import os
from collections.abc import Mapping
from typing import Any

from studio.engines.tools.command_writes import CommandWrites
from studio.files.game_files import GameFiles, decode
from studio.games.access.step_recorder import RecordedStep
from studio.guard.access_prompt import Refusal
from studio.harness.placeholders import placeholder_advice
from studio.harness.text_file import MAX_BYTES
from studio.harness.unseen import is_made_of, is_much, shows_a_part, unseen_lines, with_escapes_read
from studio.sandbox import Overlay
from studio.workspace.workspace import Workspace


class PartialViews:
    """What one turn's agent has been shown, by any tool. Paths are relative to the game."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._access = workspace, workspace.access
        self._game = workspace.game.folder
        self._shown: list[str] = []
        self._typed: list[str] = []
        self._commands: dict[str, CommandWrites] = {}
        self._undone: list[str] = []

    def note_shown(self, text: str) -> None:
        self._shown.append(text)

    def check(self, tool: str, path: str, arguments: Mapping[str, Any]) -> None:
        """Raise Refusal for a write or an edit that would lose text by mistake."""
        advice = None
        if tool == "edit_file":
            advice = placeholder_advice(arguments.get("old") or "", arguments.get("new") or "")
        elif tool == "write_file":
            before, after = self._text_of(path), arguments.get("content") or ""
            advice = placeholder_advice(before, after) or self._cut_advice(path, before, after)
            if not advice:
                self._typed.append(after)
        if advice:
            raise Refusal(f"Nothing was written. {advice}")

    async def before_command(self, key: str, command: str, opened: Overlay) -> None:
        """Raise Refusal for a command that spells out a text which would lose lines by mistake."""
        writes = CommandWrites(
            self._workspace,
            command,
            cut_advice=lambda path, old, new: self._cut_advice(path, decode(old), new),
            typed_earlier=lambda: "\n".join(self._typed),
        )
        await writes.check(opened.writable_roots)
        self._commands[key] = writes

    async def after_command(self, key: str, step: RecordedStep | None) -> None:
        """Undo what a command has cut by mistake. The agent learns of it by `take_undone`."""
        if writes := self._commands.pop(key, None):
            if step and (undone := await writes.undo(step)):
                self._undone.append(undone)
            self._typed.append(with_escapes_read(writes.command))

    def take_undone(self) -> str:
        undone, self._undone = self._undone, []
        return "\n".join(undone)

    def _cut_advice(self, path: str, before: str, after: str) -> str | None:
        shown = "\n".join((*self._shown, *self._typed))
        unseen, dropped = (unseen_lines(before, kept, shown) for kept in ("", after))
        drops_the_rest = is_much(dropped) and 10 * dropped.total() >= 9 * unseen.total()
        if drops_the_rest and is_made_of(before, after) and shows_a_part(before, shown):
            return (
                f"You have read only a part of {path}, and this would delete "
                f"{dropped.total()} lines that you have not seen. Edit only the lines that "
                "change, or read the rest first."
            )
        return None

    def _text_of(self, path: str) -> str:
        """Read a file of the game. It is empty if it is elsewhere, hidden or too large."""
        path = os.path.normpath(path).replace(os.sep, "/")
        if "\0" in path or os.path.isabs(path) or path.split("/")[0] == "..":
            return ""
        if self._access.restrictions().hides(self._game / path):
            return ""
        return GameFiles(self._game).text(path, MAX_BYTES)
