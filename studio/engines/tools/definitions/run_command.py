"""The tool that runs a shell command. The agent's own tools run through it too."""

from collections.abc import Collection
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta, field

from studio.base.records.conversation import ToolRequest
from studio.engines.interface import TurnContext
from studio.engines.tools.arguments import Targets, check_arguments
from studio.engines.tools.command_writes import CommandWrites
from studio.engines.tools.interface import NOTE_ROOM, AdmittedCall, ChatWords, Tally, ToolOutput
from studio.engines.tools.result_text import cut, describe_run, fit
from studio.engines.tools.sandboxed import SandboxedTool
from studio.engines.tools.text_in_view import text_in_view
from studio.files.game_files import decode
from studio.guard.answers import access_requests
from studio.guard.tool_guard import Permission, ToolIntent
from studio.harness.file_tools import FileToolContext, cut_advice
from studio.harness.text_file import version_of
from studio.harness.unseen import with_escapes_read
from studio.sandbox import RunResult
from studio.skills.own_tools import own_tool


class RunCommand(SandboxedTool):
    """Run a shell command in the game's folder, and wait for it to end. It has no network and no
    other folder, but for what the creator has opened."""

    command: Annotated[str, Meta(min_length=1)]
    seconds: Annotated[int, Meta(ge=1, le=600, description="Its time limit.")] = 120
    sites: Annotated[
        Targets, Meta(description="Hosts that it must reach. The creator is asked.")
    ] = field(default_factory=list)
    read: Annotated[Targets, Meta(description="Paths outside the game that it must read.")] = field(
        default_factory=list
    )
    write: Annotated[Targets, Meta(description="Paths outside the game that it must change.")] = (
        field(default_factory=list)
    )
    outside_sandbox: Annotated[bool, Meta(description="A last resort. The creator is asked.")] = (
        False
    )
    reason: Annotated[str, Meta(description="Why, in a sentence for the creator.")] = ""

    words = ChatWords(
        "Running",
        "Ran",
        Tally(50, "ran", "command", counts_repeats=True),
        subject="command",
        no_subject="a command",
    )
    agents_have_own = True
    may_change_game = True
    writes_files = True
    records_itself = True

    @classmethod
    def hidden_arguments(cls, *, may_request: bool, may_leave: bool) -> Collection[str]:
        usable = {
            **dict.fromkeys(("sites", "read", "write"), may_request),
            "outside_sandbox": may_leave,
            "reason": may_request or may_leave,
        }
        return [name for name, is_usable in usable.items() if not is_usable]

    def intent(self, name: str) -> ToolIntent:
        return ToolIntent(
            "run_command",  # Also for one of the agent's own tools.
            self.command,
            needs=access_requests(self.sites, self.read, self.write),
            outside=self.outside_sandbox,
            reason=self.reason,
        )

    async def run(self, call: AdmittedCall) -> ToolOutput:
        """Run it as a step, unless it would replace a file from a partial view. Raises Refusal."""
        workspace, mask = call.turn.workspace, call.turn.tool_guard.mask
        writes = CommandWrites(
            workspace,
            self.command,
            cut_advice=partial(_cut_advice, call),
            typed_earlier=lambda: text_in_view(call.earlier).typed,
        )
        await writes.check(call.permission.overlay.writable_roots)
        async with workspace.sandboxes.steps.agents() as step:
            output = await super().run(call)
        if undone := await writes.undo(step):
            text = f"{fit(undone, mask, call.room // 2)}\n{cut(output.text, call.room // 2 - 1)}"
            return output._replace(text=text, ok=False)
        return output

    async def attempt(self, call: AdmittedCall, permission: Permission) -> ToolOutput:
        run = await self._run(call.turn, permission)
        text = describe_run(run, call.turn.tool_guard.mask, call.room)
        return ToolOutput(text, run.exit_code == 0 and not run.timed_out, violations=run.violations)

    async def _run(self, turn: TurnContext, permission: Permission) -> RunResult:
        if permission.outside:
            from studio.sandbox.host.outside.unconfined import run_unconfined

            env = {**permission.env, **permission.overlay.grants}
            return await run_unconfined(
                self.command, cwd=str(turn.game), env=env, timeout=self.seconds
            )
        return await turn.sandbox.run(
            self.command,
            cwd=turn.game,
            env=permission.env,
            stdin=self.stdin if isinstance(self, RunOwnTool) else None,
            timeout=self.seconds,
            label="run_command",
            overlay=permission.overlay,
        )


def _cut_advice(call: AdmittedCall, path: str, before: bytes, after: str) -> str | None:
    """Judge a new text as `write_file` does. What was seen of an older version counts as chat."""
    seen, context = call.seen.get(path), FileToolContext({}, call.room - NOTE_ROOM)
    if seen and seen.version == version_of(before):
        unread = {path: seen.unread} if seen.unread else {}
        context = context._replace(seen={path: seen.version}, unread=unread)
    printed, known, _ = text_in_view(call.earlier)
    known = f"{known}\n{with_escapes_read(call.intent.command)}"
    return cut_advice(context, path, decode(before), after, printed, known)


class RunOwnTool(RunCommand):
    """A call of one of the agent's own tools, as the command that it comes to."""

    stdin: bytes = b""


def parse_own_call(turn: TurnContext, call: ToolRequest, *, cut_off: bool) -> RunOwnTool | None:
    """Turn a call of one of the agent's own tools into a command, or None if it is no such call.

    The manifest is read now, so a tool works as soon as it is written.
    """
    if (manifest := own_tool(turn.game, turn.workspace.access.restrictions(), call.name)) is None:
        return None
    arguments = msgspec.json.encode(check_arguments(call, manifest.checker(), cut_off=cut_off))
    reason = f"My own tool {call.name}, given {arguments.decode()}"
    return RunOwnTool(manifest.command, manifest.seconds, reason=reason, stdin=arguments + b"\n")


TOOL = RunCommand
