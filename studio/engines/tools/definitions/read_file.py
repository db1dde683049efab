"""The tool that reads one file: as text, or as a picture."""

import base64
import dataclasses
import re

from studio.base.errors import StudioError
from studio.base.pictures import picture_in
from studio.engines.tools.arguments import GamePath, Position
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, ToolOutput
from studio.engines.tools.result_text import fit
from studio.engines.tools.sandboxed import HARNESS_FOLDER, FileTool
from studio.guard.tool_guard import Permission
from studio.harness.text_file import MAX_BYTES
from studio.pictures.description import describe_picture
from studio.pictures.inspection import Inspect
from studio.pictures.worker import run_job
from studio.sandbox.host.guest_paths import python_command, python_paths

_PICTURE = re.compile(r"\.(a?png|jpe?g|gif|webp|bmp|ico|svg)$", re.IGNORECASE)
_SVG_ROOM = 2000  # A drawing's text is mostly numbers. The rest of it can be asked for.


class ReadFile(FileTool):
    """Read text or see a picture. Long text is paged by `line` and `column`."""

    path: GamePath
    line: Position = 1
    column: Position = 1

    words = ChatWords("Reading", "Read", Tally(30, "read", "file"), subject="path")

    async def attempt(self, call: AdmittedCall, permission: Permission) -> ToolOutput:
        is_svg = self.path.lower().endswith(".svg")
        goes_on = is_svg and (self.line, self.column) != (1, 1)
        files = [] if goes_on or not _PICTURE.search(self.path) else await _read(call, permission)
        if not files:  # If a picture could not be read, this says why.
            return await super().attempt(call, permission)
        shown = await _show(call, *files[:2])
        if not is_svg:
            return shown
        room = min(call.room - len(shown.text), _SVG_ROOM) if shown.ok else call.room // 2
        text = await super().attempt(dataclasses.replace(call, room=room), permission)
        return text._replace(text=f"[{shown.text}]\n{text.text}", pictures=shown.pictures)


async def _read(call: AdmittedCall, permission: Permission) -> list[bytes]:
    """Read the picture and any JSON beside it in the sandbox, which decides whether they may be."""
    game, overlay = call.turn.game, permission.overlay
    run = await call.turn.sandbox.run(
        python_command(HARNESS_FOLDER, "picture_file"),
        cwd=game,
        stdin=call.intent.path,
        timeout=30,
        output_cap=3 * MAX_BYTES,
        label=call.name,
        overlay=dataclasses.replace(
            overlay,
            readable_roots=[*overlay.readable_roots, *python_paths(HARNESS_FOLDER)],
            deny_write=[*overlay.deny_write, game],
        ),
    )
    return [] if run.exit_code else list(map(base64.b64decode, run.stdout.splitlines()))


async def _show(call: AdmittedCall, data: bytes, json_beside: bytes = b"") -> ToolOutput:
    mask = call.turn.tool_guard.mask
    try:
        seen = await run_job(Inspect(data))
    except StudioError as error:
        return ToolOutput(fit(str(error), mask, call.room), ok=False)
    text = fit(describe_picture(seen, json_beside), mask, call.room)
    return ToolOutput(text, pictures=tuple(filter(None, [picture_in(seen.shown)])))


TOOL = ReadFile
