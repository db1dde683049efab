"""Passes an external agent's steps to the tool pipeline, and writes what it does into the chat."""

import json
import re
from collections.abc import Sequence
from typing import Any

from studio.base.records import events
from studio.base.records.conversation import ToolRequest, Usage
from studio.base.text import whole_text
from studio.engines.external.event_writer import EventWriter
from studio.engines.external.interface import AgentConfig, AgentStep, Prompt
from studio.engines.external.partial_views import PartialViews
from studio.engines.external.process import AgentProcess
from studio.engines.external.resume import as_prompt
from studio.engines.external.step_records import ExternalSteps
from studio.engines.interface import TurnContext
from studio.engines.tools.definitions.edit_file import EditFile
from studio.engines.tools.definitions.write_file import WriteFile
from studio.engines.tools.pipeline import ToolPipeline
from studio.engines.tools.registry import AGENTS_OWN
from studio.engines.tools.result_text import cut, fit
from studio.games.access.game_sandbox import record_refused_files
from studio.guard.access_prompt import Refusal
from studio.guard.external_agent_guard import ExternalAgentGuard
from studio.guard.tool_guard import ToolIntent
from studio.models.interface import Busy
from studio.sandbox.host.guest_paths import path_outside

_RESULT_CHARACTERS = 16_000
_DIFF_CHARACTERS = 100_000
_ARGUMENT_CHARACTERS = 1_000_000
_NOTICES = 10


class TurnHost:
    """The `AgentHost` that a driver talks to during a turn."""

    def __init__(
        self,
        turn: TurnContext,
        *,
        history: Sequence[events.Event],
        process: AgentProcess,
        agent_guard: ExternalAgentGuard,
        pipeline: ToolPipeline,
        steps: ExternalSteps,
        writer: EventWriter,
        config: AgentConfig,
    ) -> None:
        self._turn, self._history, self._process = turn, history, process
        self._agent_guard, self._pipeline, self._writer = agent_guard, pipeline, writer
        self.config, self.launch = config, process.launch
        self._steps = steps
        self.session: str | None = None
        self.has_asked_model = False
        """Whether the gateway has passed on a request. Only then is no reply the model's fault."""
        self._notices: set[str] = set()
        self._views = PartialViews(turn.workspace)

    def session_started(self, session: str) -> None:
        """Record the agent's session. It comes back as an argument, so only a plain one is kept."""
        if session != self.session and re.fullmatch(r"\w[\w.:/-]{0,199}", session, re.ASCII):
            self.session, choice = session, self._turn.choice
            chat = self._turn.chat
            self._turn.emit(events.AgentSession(choice.engine, session, chat, choice.signed_in))

    def text(self, piece: str) -> None:
        self._writer.text(piece)

    def message_ended(self) -> None:
        self._writer.said()

    def thinking(self) -> None:
        self._turn.show_progress(Busy(None, 0))

    def retrying(self, reason: str, seconds: float) -> None:
        self._writer.retrying(self._shown(reason, 300), seconds)

    def used(self, usage: Usage) -> None:
        if self.config.gateway is None:
            self.counted(usage)

    def counted(self, usage: Usage) -> None:
        """Charge one request to the model, as the gateway or the agent has counted it."""
        self._turn.meter.charge(usage)
        if usage.input_tokens:
            self._writer.usage = usage

    def step_started(self, step: AgentStep) -> None:
        if not step.harmless:
            self._writer.start(step.id, _plain(step.tool), self._arguments(step))
            if self._writer.open_call(step.id):
                self._steps.announced(step.id, step.tool)

    async def permit(self, step: AgentStep) -> str | None:
        if step.harmless:
            return None
        self.step_started(step)
        with self._process.working_for_agent():
            await self._steps.asked(step.id)
            try:
                if undone := self.take_undone():
                    raise Refusal(f"This step did not run, because of your last command. {undone}")
                intent = self._intent(step)
                call = ToolRequest(step.id, step.tool, self._arguments(step))
                if intent.change is not None:
                    self._views.check(step.tool, intent.path, step.arguments)
                await self._pipeline.permit(call, intent)
                if intent.command:
                    await self._views.before_command(step.id, intent.command, self._process.overlay)
                await self._steps.begin(step.id, intent)
            except Refusal as refusal:
                text = self._shown(str(refusal), _RESULT_CHARACTERS)
                self._writer.end(step.id, events.ToolResult("", "", "error", text))
                return text
        return None

    async def step_ended(
        self, step_id: str, ok: bool, text: str, diff: str = "", *, goes_on: bool = False
    ) -> None:
        with self._process.working_for_agent():
            recorded = await self._steps.end(step_id, goes_on=goes_on)
            await self._views.after_command(step_id, recorded)
        if (call := self._writer.open_call(step_id)) is None:
            return
        status: events.ToolStatus = "ok" if ok else "error"
        path = str(json.loads(call.arguments).get("path", ""))
        self._views.note_shown(text)
        text = self._shown(text, _RESULT_CHARACTERS)
        file = events.FileSeen(path, "", self._shown(diff, _DIFF_CHARACTERS)) if diff else None
        self._writer.end(step_id, events.ToolResult("", "", status, text, file))
        self._agent_guard.has_failed |= not ok
        if not ok:
            await record_refused_files(self._process.sandbox, self._process.title, text)
        with self._process.working_for_agent():
            await self._pipeline.finish(call, status, text)
            if self.config.gateway is None:
                self._turn.meter.admit()

    def take_undone(self) -> str:
        """Take the news of a command's change that was undone, if the agent has not had it."""
        return self._shown(self._views.take_undone(), _RESULT_CHARACTERS)

    async def steering(self) -> list[Prompt]:
        if not self._writer.is_between_steps:
            return []
        self._writer.said()
        with self._process.working_for_agent():
            if messages := await self._turn.take_steering():
                self._writer.forget_repeats()
            return [as_prompt(each.text, each.pictures) for each in messages]

    def notice(self, text: str) -> None:
        shown = (each.text for each in self._history if isinstance(each, events.Notice))
        text = self._shown(text, 600)
        if len(self._notices) < _NOTICES and text not in self._notices and text not in shown:
            self._notices.add(text)
            self._turn.emit(events.Notice(text))

    def _intent(self, step: AgentStep) -> ToolIntent:
        """Put a step in the guard's terms. Raise Refusal for one that cannot be judged."""

        def given(name: str) -> str:
            value = step.arguments.get(name) or ""
            if not isinstance(value, str):
                raise Refusal(f"Nothing ran, as `{name}` is not text.")
            return whole_text(value)

        if step.tool not in AGENTS_OWN:
            raise Refusal("The studio does not allow that tool. Use another.")
        if step.tool == "run_command":
            if not given("command").strip():
                raise Refusal("Nothing ran, as the studio was not shown the command.")
            return ToolIntent(step.tool, given("command"))
        content, old, new = given("content"), given("old"), given("new")
        path = self._in_game(given("path")) or "."
        if step.tool == "write_file":
            return WriteFile(path, content).intent(step.tool)
        if step.tool == "edit_file":
            return EditFile(path, old, new).intent(step.tool)
        return ToolIntent(step.tool, path=path)

    def _arguments(self, step: AgentStep) -> str:
        arguments: dict[str, Any] = dict(step.arguments)
        if isinstance(path := arguments.get("path"), str):
            arguments["path"] = self._in_game(path)
        text = json.dumps(arguments, ensure_ascii=False, default=str)
        if len(text) > _ARGUMENT_CHARACTERS:
            room = _ARGUMENT_CHARACTERS // (2 * len(arguments))
            shorter = {name: cut(str(value), room) for name, value in arguments.items()}
            text = json.dumps(shorter, ensure_ascii=False)
        return whole_text(text)

    def _in_game(self, path: str) -> str:
        """Spell a path relative to the game if it lies there, and otherwise as the host does."""
        game = self.config.game
        if path == game or path.startswith(f"{game}/"):
            return path[len(game) :].lstrip("/") or "."
        return str(path_outside(path)) if path.startswith("/") else path

    def _shown(self, text: str, room: int) -> str:
        return whole_text(fit(text, self._turn.tool_guard.mask, room))


def _plain(tool: str) -> str:
    """Make a tool's name one that every provider takes in a history."""
    return re.sub(r"[^\w-]", "_", tool, flags=re.ASCII)[:64] or "tool"
