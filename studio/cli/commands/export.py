"""`studio export`: builds and checks a game, and saves it as a zip or as one file."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import msgspec

from studio.base.errors import StudioError
from studio.cli.open_workspace import workspace_at
from studio.cli.terminal import complain, run_until_stopped, without_controls, write_out
from studio.runtimes.export_result import Prepared, WrittenExport
from studio.runtimes.interface import ExportTarget, InstallPlan
from studio.workspace.export.preparation import prepare
from studio.workspace.export.summary import advice, contents, notes
from studio.workspace.export.writer import is_one_file, write
from studio.workspace.workspace import Workspace

_ASK_FOR_INSTALL = "Add --install to download them for this export."


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    try:
        prepared, written = await _export(arguments)
    except StudioError as error:
        next_step = _ASK_FOR_INSTALL if error.code == "packages_missing" else error.next_step
        if not arguments.json:
            complain(f"{error.message.strip()}\n{next_step}".strip())
            return 1
        failure = {"code": error.code, "message": error.message, "next_step": next_step}
        write_out(json.dumps({"written": False, "error": failure}).encode() + b"\n")
        return 1
    if arguments.json:
        write_out(json.dumps(_fields(prepared, written), default=str).encode() + b"\n")
    else:
        _print_result(prepared, written)
    return 0 if written else 1


async def _export(arguments: argparse.Namespace) -> tuple[Prepared, WrittenExport | None]:
    async def consent(plan: InstallPlan) -> Sequence[str]:
        return ()

    async with (
        workspace_at(arguments.folder) as workspace,
        prepare(
            workspace,
            arguments.out,
            checkpoint_id=arguments.checkpoint,
            target=arguments.target or _usual_target(workspace, arguments.out),
            ask_to_install=consent if arguments.install else None,
            on_progress=_StepPrinter(None if arguments.json else sys.stderr).report,
        ) as prepared,
    ):
        if prepared.warnings and not arguments.anyway:
            return prepared, None
        return prepared, await write(prepared, arguments.out, pictures=arguments.pictures)


def _usual_target(workspace: Workspace, out: Path) -> ExportTarget:
    return "linux" if workspace.runtime.needs.to_export and not is_one_file(out) else "web"


class _StepPrinter:
    """Prints each step's name once, if the stream is a terminal."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream, self._last = stream, ""

    def report(self, step: str, line: str) -> None:
        if self._stream and self._stream.isatty() and step != self._last:
            print(f"{step}…", file=self._stream, flush=True)
        self._last = step


def _fields(prepared: Prepared, written: WrittenExport | None) -> dict[str, object]:
    return {
        "written": written is not None,
        "zip": written.path if written and not prepared.one_file else None,
        "html": written.path if written and prepared.one_file else None,
        "cover": written and written.cover,
        "screenshots": written.screenshots if written else [],
        "files": prepared.files,
        "size": prepared.size,
        "warnings": msgspec.to_builtins(prepared.warnings),
        "left_out": msgspec.to_builtins(prepared.left_out),
        "mended": msgspec.to_builtins(prepared.mended),
        "sites": prepared.sites,
        "needs_isolation": prepared.needs_isolation,
        "advice": advice(prepared),
    }


def _print_result(prepared: Prepared, written: WrittenExport | None) -> None:
    parts = [notes(prepared)]
    if written:
        pictures = [f"Picture: {path}" for path in (written.cover, *written.screenshots) if path]
        wrote = f"Wrote {written.path} ({contents(prepared, written)})."
        parts += ["\n".join([wrote, *pictures]), *advice(prepared)]
    if text := "\n\n".join(filter(None, parts)):
        write_out(without_controls(text).encode(errors="replace") + b"\n")
    for warning in prepared.warnings:
        complain(f"Warning: {warning.message}")
    if not written:
        complain("Nothing was written. Fix these, or add --anyway.")
