"""Starts the creator's own Godot editor on the game's real folder, outside the sandbox.

Only the creator's click leads here, after a warning: the editor runs the game's @tool scripts.
"""

import asyncio
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.text import one_line, without_escapes
from studio.runtimes.godot.launch import find_godot
from studio.runtimes.godot.project import PROJECT_FILE, check_version, read_project
from studio.sandbox import ProcessSandbox
from studio.sandbox.host.outside.daemon import start_daemon

_FAILS_WITHIN_SECONDS = 2


async def open_editor(sandbox: ProcessSandbox, game: Path) -> None:
    """Start the editor, which outlives the studio. Raises StudioError."""
    by_hand = f"Start Godot yourself, and import {game / PROJECT_FILE}."
    launcher = await find_godot(sandbox, game)
    if project := await asyncio.to_thread(read_project, game):
        check_version(project, launcher.version)  # An older editor would damage it.
    argv = [str(launcher.godot.file), "--editor", "--path", str(game)]
    try:
        log = str(data_folder("logs") / "godot-editor.log")
        editor = await asyncio.to_thread(start_daemon, argv, {}, log)
    except OSError as error:
        raise StudioError(f"Godot could not be started: {error.strerror}.", by_hand) from error
    await asyncio.sleep(_FAILS_WITHIN_SECONDS)
    if editor.status:
        said = one_line(without_escapes(" ".join(editor.last_lines()[-2:])))
        raise StudioError(f"Godot closed as it started. {said}".strip(), by_hand)
