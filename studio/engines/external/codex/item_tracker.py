"""Follows Codex's commands and patches, from its asking to their end.

Invariant: one that ran although the guard had not allowed it ends the turn.
"""

from dataclasses import dataclass

from studio.engines.external.codex.failures import TITLE
from studio.engines.external.codex.messages import Approval, ThreadItem
from studio.engines.external.codex.steps import FileStep, command_step, file_steps
from studio.engines.external.failures import misbehaved
from studio.engines.external.interface import AgentHost

_OUTPUT_CHARACTERS = 16_000
_NOT_SHOWN = "Nothing ran, as the studio was not shown what it would do."
_STILL_RUNNING = "It is still running, and is stopped when this turn ends."
_NOT_APPLIED = "Nothing was changed, as another part of the same patch was refused."
_PATCH_FAILED = "The patch failed. Some of its files may have changed."


@dataclass
class _RunningCommand:
    output: str = ""
    is_background: bool = False
    """Whether the model has been asked again while it runs."""


class ItemTracker:
    def __init__(self, host: AgentHost) -> None:
        self._host = host
        self._allowed: set[str] = set()
        self._running: dict[str, _RunningCommand] = {}
        self._patches: dict[str, list[FileStep]] = {}

    def patch_proposed(self, item: ThreadItem) -> None:
        self._patches[item.id] = file_steps(item.id, item.changes, self._host.config)

    async def permit_command(self, approval: Approval) -> str | None:
        if approval.kind != "command" or not approval.command:
            return _NOT_SHOWN
        step = command_step(approval.item_id, approval.command, approval.cwd, self._host.config)
        if refusal := await self._host.permit(step):
            return refusal
        self._allowed.add(approval.item_id)
        self._running[approval.item_id] = _RunningCommand()
        return None

    async def permit_patch(self, approval: Approval) -> str | None:
        """Ask about each file of a patch. One refusal declines it all, as it is applied whole."""
        if not (parts := self._patches.get(approval.item_id)):
            return _NOT_SHOWN
        for part in parts:
            if refusal := await self._host.permit(part.step):
                for each in parts:
                    await self._host.step_ended(each.step.id, False, _NOT_APPLIED)
                return f"{part.step.arguments['path']}: {refusal} No file was changed."
        self._allowed.add(approval.item_id)
        return None

    def on_output(self, item_id: str, text: str) -> None:
        self._check_allowed(item_id)
        if running := self._running.get(item_id):
            running.output = (running.output + text)[-_OUTPUT_CHARACTERS:]

    async def command_ended(self, item: ThreadItem) -> None:
        if item.status == "completed" or (item.exit_code or 0) > 0:
            self._check_allowed(item.id)
        if self._running.pop(item.id, None):
            ending = f"Exit status {item.exit_code}." if item.exit_code else ""
            text = "\n".join(filter(None, [(item.aggregated_output or "").rstrip(), ending]))
            await self._host.step_ended(item.id, item.status == "completed", text)

    async def patch_ended(self, item: ThreadItem) -> None:
        if ok := item.status == "completed":
            self._check_allowed(item.id)
        for part in self._patches.pop(item.id, ()):
            text, diff = (part.outcome, part.diff) if ok else (_PATCH_FAILED, "")
            await self._host.step_ended(part.step.id, ok, text, diff)

    def round_ended(self) -> None:
        """Mark the running commands as background ones, as a request to the model has ended."""
        for running in self._running.values():
            running.is_background = True

    async def end_background_steps(self) -> None:
        """End the steps of background commands, as the chat shows nothing behind an open step."""
        for item_id in [key for key, each in self._running.items() if each.is_background]:
            text = f"{self._running.pop(item_id).output.rstrip()}\n{_STILL_RUNNING}"
            await self._host.step_ended(item_id, True, text.lstrip(), goes_on=True)

    def _check_allowed(self, item_id: str) -> None:
        if item_id not in self._allowed:
            raise misbehaved(TITLE, "took a step without asking the studio")
