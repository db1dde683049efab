"""Runs one tool call as the guard allows, as a fresh sandboxed run, and words the result."""

import asyncio
import contextlib
import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio import harness
from studio.base.config_files import Mistake
from studio.base.conversation import ToolRequest
from studio.base.errors import StudioError
from studio.base.events import FileSeen, ToolResult, ToolStatus
from studio.base.temp_files import TempFiles
from studio.base.text import whole_text
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import TurnContext
from studio.engines.tools.guard_request import intent_of
from studio.engines.tools.result_text import cut, describe_run, screenshots
from studio.engines.tools.specs import (
    TOOLS,
    Arguments,
    Ask,
    BadCall,
    ByTheStudio,
    EditFile,
    InstallPackages,
    Playtest,
    Remember,
    RunCommand,
    RunOwnTool,
    UseSkill,
    WriteFile,
    any_object,
    checked,
    parse_call,
)
from studio.games.access.restrictions import Restrictions
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.guard.access_prompt import Refusal
from studio.guard.tool_guard import Permission, ToolIntent
from studio.runtimes.report_text import describe
from studio.sandbox import Refused, RunResult, Violation
from studio.sandbox.host.guest_paths import python_command, python_paths
from studio.skills.memory import read_memory, revised, write_memory
from studio.skills.own_tools import own_tool
from studio.skills.skills import load_skill

HARNESS_FOLDER = os.path.dirname(os.path.realpath(harness.__file__))

_FILE_TOOL_SECONDS = 30
_FILE_TOOL_BYTES = 1 << 20  # Above the largest result and diff together.
_NOTE_ROOM = 200  # Left free in a result for the tool's own "there is more".
_LEAST_NOTES = 700
_MAX_VIOLATIONS = 8
_NOT_TOLD = ("quarantine", "overruled")  # The first are gathered from every try.


class _Answer(msgspec.Struct):
    text: str
    ok: bool = True
    file: FileSeen | None = None


class Done(NamedTuple):
    result: ToolResult
    violations: tuple[Violation, ...] = ()


def restrictions_of(turn: TurnContext) -> Restrictions:
    return turn.workspace.access.restrictions()


class Tools:
    def __init__(self, turn: TurnContext, room: int) -> None:
        """`room` is how many characters of output one result may hold."""
        self._turn, self._tool_guard, self._room = turn, turn.tool_guard, room

    async def run(self, call: ToolRequest, seen: Mapping[str, str], *, cut_off: bool) -> Done:
        """A tool's failure is a result. Only a failure of the sandbox or of its rules is raised."""
        try:
            if call.name.startswith(SERVER_PREFIX):
                return Done(await self._by_a_server(call, cut_off))
            arguments = self._own_call(call, cut_off) or parse_call(call, cut_off=cut_off)
            intent = intent_of(call.name, arguments)
            given = await self._tool_guard.admit(intent)
            if isinstance(arguments, ByTheStudio):
                return Done(await self._by_the_studio(call, arguments))
            return await self._in_a_process(call, arguments, seen, intent, given)
        except (BadCall, Mistake, Refusal, Refused) as error:
            return Done(ToolResult(call.id, call.name, "error", self._fitted(str(error))))

    def _own_call(self, call: ToolRequest, cut_off: bool) -> RunOwnTool | None:
        """The manifest is read now, so a tool works as soon as it is written."""
        if call.name in TOOLS:
            return None
        if (manifest := own_tool(self._turn.game, restrictions_of(self._turn), call.name)) is None:
            return None
        given = msgspec.json.encode(checked(call, manifest.checker(), cut_off=cut_off))
        reason = f"My own tool {call.name}, given {given.decode()}"
        return RunOwnTool(manifest.command, manifest.seconds, reason=reason, stdin=given + b"\n")

    async def _by_a_server(self, call: ToolRequest, cut_off: bool) -> ToolResult:
        servers = self._turn.servers
        if servers is None or all(spec.name != call.name for spec in servers.specs):
            raise BadCall(f"There is no tool {call.name[:80]!r} in this chat.")
        arguments = any_object(call, cut_off=cut_off)
        shown = json.dumps(arguments, indent=1, ensure_ascii=False)
        await self._tool_guard.admit_to_server(call.name, shown)
        text, ok, pictures = await servers.call(call.name, arguments)
        status: ToolStatus = "ok" if ok else "error"
        return ToolResult(call.id, call.name, status, self._fitted(text), pictures=pictures)

    async def _by_the_studio(self, call: ToolRequest, arguments: ByTheStudio) -> ToolResult:
        try:
            if not isinstance(arguments, Playtest):
                text = await self._answer(arguments)
                return ToolResult(call.id, call.name, "ok", self._fitted(text))
            report = await self._turn.playtest(arguments.moves)
        except StudioError as error:
            return ToolResult(call.id, call.name, "error", self._fitted(str(error)))
        text = self._fitted(describe(report))
        return ToolResult(call.id, call.name, "ok", text, pictures=screenshots(report))

    async def _answer(self, arguments: InstallPackages | Ask | Remember | UseSkill) -> str:
        match arguments:
            case InstallPackages():
                return await self._turn.install(arguments.packages, arguments.dev)
            case Ask():
                answer = await self._tool_guard.ask_choice(arguments.question, arguments.choices)
                if answer is None:
                    return "The creator leaves it to you. Choose, and say what you chose."
                return f"The creator answers: {answer}"
            case Remember():
                return await self._remember(arguments)
            case UseSkill():
                return await self._use_skill(arguments)

    async def _remember(self, arguments: Remember) -> str:
        profile, game, mask = self._tool_guard.profile(), self._turn.game_id, self._tool_guard.mask
        if not profile.memory or profile.sandbox.read_only:
            raise BadCall("This chat's profile does not let you keep notes.")
        notes = read_memory(game)
        try:
            # Masked as a whole too, as a secret may come in parts.
            changed = mask(revised(notes, mask(arguments.old), mask(arguments.new)))
            await asyncio.to_thread(write_memory, game, changed, replacing=notes)
        except StudioError as error:
            raise BadCall(f"{error} The notes were:\n{notes}") from None
        return "The notes are saved."

    async def _use_skill(self, arguments: UseSkill) -> str:
        profile, size = self._tool_guard.profile(), self._room - _NOTE_ROOM
        text = await asyncio.to_thread(load_skill, profile, arguments.name, arguments.file)
        text, end = self._tool_guard.mask(text), arguments.part * size
        more = f"\n[There is more: call again with part {arguments.part + 1}.]"
        return text[end - size : end] + more * (len(text) > end) or "(There is no more.)"

    async def _in_a_process(
        self,
        call: ToolRequest,
        arguments: Arguments,
        seen: Mapping[str, str],
        intent: ToolIntent,
        given: Permission,
    ) -> Done:
        """Tried again for as long as the creator opens what blocked it."""
        quarantined: list[Violation] = []
        outcome: Permission | str = given
        while isinstance(outcome, Permission):
            if isinstance(arguments, RunCommand):
                run = await self._run_command(arguments, outcome)
                answer = _Answer(self._describe(run), ok=run.exit_code == 0 and not run.timed_out)
            else:
                run = await self._run_file_tool(call.name, arguments, seen, outcome)
                answer = self._file_answer(run)
            quarantined += [each for each in run.violations if each.kind == "quarantine"]
            outcome = await self._tool_guard.after_block(
                intent, outcome, run.violations, failed=not answer.ok
            )
        told = [each for each in run.violations if each.kind not in _NOT_TOLD] + quarantined
        notes = [*(each.detail for each in told[:_MAX_VIOLATIONS]), *filter(None, [outcome])]
        said = self._tool_guard.mask("".join(f"\nSandbox: {note}" for note in notes))
        said = cut(said, max(_LEAST_NOTES, self._room // 2))
        text = cut(answer.text, self._room - len(said)) + said if said else answer.text
        text = whole_text(text)
        result = ToolResult(call.id, call.name, "ok" if answer.ok else "error", text, answer.file)
        return Done(result, tuple(told))

    async def _run_command(self, arguments: RunCommand, given: Permission) -> RunResult:
        if given.outside:
            from studio.sandbox.host.unconfined import run_unconfined

            env = {**given.env, **given.overlay.grants}
            return await run_unconfined(
                arguments.command, cwd=str(self._turn.game), env=env, timeout=arguments.seconds
            )
        return await self._turn.sandbox.run(
            arguments.command,
            cwd=self._turn.game,
            env=given.env,
            stdin=arguments.stdin if isinstance(arguments, RunOwnTool) else None,
            timeout=arguments.seconds,
            label="run_command",
            overlay=given.overlay,
        )

    async def _run_file_tool(
        self, name: str, arguments: Arguments, seen: Mapping[str, str], given: Permission
    ) -> RunResult:
        fields = msgspec.structs.asdict(arguments)
        fields["path"] = fields["path"] or "."
        context = {"seen": seen, "room": self._room - _NOTE_ROOM}
        request = {"name": name, "arguments": fields, "context": context}
        readable = [*given.overlay.readable_roots, *python_paths(HARNESS_FOLDER)]
        with TempFiles() as leftovers:
            if isinstance(arguments, WriteFile | EditFile):
                context |= _draft_for(self._turn.game, fields["path"], leftovers)
            return await self._turn.sandbox.run(
                python_command(HARNESS_FOLDER, "tool"),
                cwd=self._turn.game,
                stdin=msgspec.json.encode(request),
                timeout=_FILE_TOOL_SECONDS,
                output_cap=_FILE_TOOL_BYTES,
                label=name,
                overlay=dataclasses.replace(given.overlay, readable_roots=readable),
            )

    def _file_answer(self, run: RunResult) -> _Answer:
        try:
            answer = msgspec.json.decode(run.stdout, type=_Answer)
        except msgspec.DecodeError:
            return _Answer(f"The tool did not finish.\n{self._describe(run)}", ok=False)
        file = answer.file
        file = file and msgspec.structs.replace(file, diff=self._tool_guard.mask(file.diff))
        return _Answer(self._fitted(answer.text), answer.ok, file)

    def _describe(self, run: RunResult) -> str:
        mask = self._tool_guard.mask
        masked = dataclasses.replace(run, stdout=mask(run.stdout), stderr=mask(run.stderr))
        return describe_run(masked, self._room)

    def _fitted(self, text: str) -> str:
        """Masked first, so that no secret is cut into parts that cannot be told."""
        return cut(self._tool_guard.mask(text), self._room)


def _draft_for(game: Path, path: str, leftovers: TempFiles) -> dict[str, str]:
    """Names the file that the tool writes first, beside the real one."""
    with contextlib.suppress(ValueError):  # The tool says what is wrong with the path.
        # On Windows, even looking at a path on another drive can call up a server.
        if (game / path).drive == game.drive:
            path = path if os.path.lexists(game / path) else path.replace("\\", "/")
            folder = Path(os.path.realpath(game / path)).parent
            return {"draft": leftovers.name_in(folder, DRAFT_PREFIX).name}
    return {}
