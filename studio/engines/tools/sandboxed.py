"""The bases of the tools that run as a fresh process in the game's sandbox."""

import contextlib
import dataclasses
import functools
import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from studio import harness
from studio.base.records.events import FileSeen
from studio.base.temp_files import TempFiles
from studio.base.text import whole_text
from studio.engines.tools.interface import NOTE_ROOM, AdmittedCall, Tool, ToolOutput
from studio.engines.tools.result_text import cut, describe_run, fit
from studio.games.access.restrictions import ApprovedOverlay
from studio.games.access.unsaved_paths import relative_path
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.guard.tool_guard import Permission, ToolIntent
from studio.harness.saved_text import LIBRARY
from studio.sandbox import RunResult, Violation
from studio.sandbox.host.guest_paths import path_inside, python_command, python_paths
from studio.sandbox.host.stops import LIMIT_KINDS

HARNESS_FOLDER = os.path.dirname(os.path.realpath(harness.__file__))

_FILE_TOOL_SECONDS = 30
_FILE_TOOL_BYTES = 1 << 20  # Above the largest result and diff together.
_MIN_NOTES_CHARACTERS = 700
_MAX_VIOLATIONS = 8
_NOT_REPORTED = ("quarantine", "overruled")  # The first are gathered from every attempt.
_ADVICE = {
    "memory": "Find what keeps growing, or do the work in smaller parts.",
    "processes": "Look for a loop that keeps starting programs, or run fewer at once.",
    "disk": "Delete what it wrote that is not needed, and do not run it again unchanged. What "
    "checkpoints cannot hold is read-only now: tell the creator that Rewind offers to delete it.",
}


class SandboxedTool(Tool):
    """A tool whose process is run again for as long as the creator opens what blocked it."""

    errors_end_turn = True  # They come from the sandbox or from its rules.

    async def attempt(self, call: AdmittedCall, permission: Permission) -> ToolOutput:
        """Run the process once, and return its output with all of its violations."""
        raise NotImplementedError

    async def run(self, call: AdmittedCall) -> ToolOutput:
        guard, steps = call.turn.tool_guard, call.turn.workspace.sandboxes.steps
        quarantined: list[Violation] = []
        retry_or_note: Permission | str = call.permission
        while isinstance(retry_or_note, Permission):
            output = await self.attempt(call, retry_or_note)
            quarantined += [each for each in output.violations if each.kind == "quarantine"]
            may_ask = not output.ok and bool(output.violations)
            async with steps.paused() if may_ask else contextlib.nullcontext():
                retry_or_note = await guard.after_block(
                    call.intent, retry_or_note, output.violations, failed=not output.ok
                )
        reported = [each for each in output.violations if each.kind not in _NOT_REPORTED]
        reported += quarantined
        limits = [each for each in reported if each.kind in LIMIT_KINDS]
        others = [each for each in reported if each not in limits]
        lines = [
            *(f"{each.detail} {_ADVICE[each.kind]}" for each in limits),
            *[*dict.fromkeys(each.detail for each in others)][:_MAX_VIOLATIONS],
            *filter(None, [retry_or_note]),
        ]
        notes = guard.mask("".join(f"\nSandbox: {line}" for line in lines))
        notes = cut(notes, max(_MIN_NOTES_CHARACTERS, call.room // 2))
        text = cut(output.text, call.room - len(notes)) + notes if notes else output.text
        return output._replace(text=whole_text(text), violations=tuple(reported))


class _HarnessAnswer(msgspec.Struct):
    text: str
    ok: bool = True
    file: FileSeen | None = None


class FileTool(SandboxedTool):
    """A tool with a `path`, whose work is done by the function of its name in harness/tool.py."""

    agents_have_own = True

    def intent(self, name: str) -> ToolIntent:
        return ToolIntent(name, path=msgspec.structs.asdict(self)["path"] or ".")

    def harness_arguments(self, call: AdmittedCall) -> dict[str, object]:
        return msgspec.structs.asdict(self) | {"path": call.intent.path}

    async def attempt(self, call: AdmittedCall, permission: Permission) -> ToolOutput:
        game, path, overlay = call.turn.game, call.intent.path, permission.overlay
        arguments = self.harness_arguments(call)
        with TempFiles() as temp_files:
            draft = _draft_for(game, path, temp_files) if self.writes_files else {}
            if not self.writes_files:  # So the game need not be saved first.
                overlay = dataclasses.replace(overlay, deny_write=[*overlay.deny_write, game])
            if not self.writes_files or relative_path(game, path):  # Nor any other place.
                readable = [*overlay.readable_roots, *overlay.writable_roots]
                overlay = dataclasses.replace(overlay, readable_roots=readable, writable_roots=())
            return await run_in_harness(call, overlay, call.name, arguments, draft)


async def run_in_harness(
    call: AdmittedCall,
    overlay: ApprovedOverlay,
    function: str,
    arguments: Mapping[str, object],
    draft: Mapping[str, str] | None = None,
) -> ToolOutput:
    """Run one of the functions of harness/tool.py in the game's sandbox."""
    context = {
        "seen": {name: file.version for name, file in call.seen.items()},
        "unread": {name: file.unread for name, file in call.seen.items() if file.unread},
        "room": call.room - NOTE_ROOM,
        **(draft or {}),
    }
    readable = [*overlay.readable_roots, *python_paths(HARNESS_FOLDER), _library()]
    run = await call.turn.sandbox.run(
        [*python_command(HARNESS_FOLDER, "tool"), path_inside(os.path.dirname(_library()))],
        cwd=call.turn.game,
        stdin=msgspec.json.encode({"name": function, "arguments": arguments, "context": context}),
        timeout=_FILE_TOOL_SECONDS,
        output_cap=_FILE_TOOL_BYTES,
        label=call.name,
        overlay=dataclasses.replace(overlay, readable_roots=readable),
    )
    return _read_answer(run, call)._replace(violations=run.violations)


@functools.cache
def _library() -> str:
    """Find the folder of the harness's one library, without loading it."""
    if (spec := importlib.util.find_spec(LIBRARY)) is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {LIBRARY!r}", name=LIBRARY)
    return os.path.dirname(os.path.realpath(spec.origin))


def _read_answer(run: RunResult, call: AdmittedCall) -> ToolOutput:
    mask = call.turn.tool_guard.mask
    try:
        answer = msgspec.json.decode(run.stdout, type=_HarnessAnswer)
    except msgspec.DecodeError:
        text = f"The tool did not finish.\n{describe_run(run, mask, call.room)}"
        return ToolOutput(text, ok=False)
    file = answer.file and msgspec.structs.replace(answer.file, diff=mask(answer.file.diff))
    return ToolOutput(fit(answer.text, mask, call.room), answer.ok, file)


def _draft_for(game: Path, path: str, temp_files: TempFiles) -> dict[str, str]:
    """Name the file that the tool writes first, beside the real one."""
    with contextlib.suppress(ValueError):  # The tool says what is wrong with the path.
        # On Windows, even looking at a path on another drive can call up a server.
        if (game / path).drive == game.drive:
            path = path if os.path.lexists(game / path) else path.replace("\\", "/")
            folder = Path(os.path.realpath(game / path)).parent
            return {"draft": temp_files.name_in(folder, DRAFT_PREFIX).name}
    return {}
