"""Translates Codex's commands and patches into the studio's steps. No I/O."""

import contextlib
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from studio.engines.external.codex.messages import FileChange
from studio.engines.external.interface import AgentConfig, AgentStep, whole_file_diff

_SHELLS = ("bash", "sh", "zsh")


class FileStep(NamedTuple):
    step: AgentStep
    outcome: str
    diff: str = ""


def command_step(item_id: str, line: str, folder: str | None, config: AgentConfig) -> AgentStep:
    command = _unwrapped(line, config)
    if command.strip() and folder and posixpath.normpath(folder) != config.game:
        command = f"cd {shlex.quote(_relative_to_game(folder, config))} && {command}"
    return AgentStep(item_id, "run_command", {"command": command})


def file_steps(item_id: str, changes: Sequence[FileChange], config: AgentConfig) -> list[FileStep]:
    """Make a step for each path that the patch touches, so two for a file that it moves."""
    parts = (part for change in changes for part in _parts(change, config))
    return [
        FileStep(AgentStep(f"{item_id} {number}", tool, arguments), outcome, diff)
        for number, (tool, arguments, outcome, diff) in enumerate(parts)
    ]


def _unwrapped(line: str, config: AgentConfig) -> str:
    """Take the script out of `bash -c SCRIPT`, unless the agent could have written that shell."""
    with contextlib.suppress(ValueError):
        shell, flag, script = shlex.split(line)
        shell = posixpath.normpath(shell)
        is_own = shell.startswith((f"{config.game}/", f"{config.home}/", "/tmp/"))
        is_shell = posixpath.isabs(shell) and posixpath.basename(shell) in _SHELLS
        if is_shell and not is_own and flag in ("-c", "-lc"):
            return script
    return line


def _parts(
    change: FileChange, config: AgentConfig
) -> Iterator[tuple[str, dict[str, str], str, str]]:
    path, text, moved_to = change.path, change.diff, change.kind.move_path
    name = _relative_to_game(path, config)
    match change.kind.type:
        case "add":
            arguments = {"path": path, "content": text}
            yield "write_file", arguments, f"Wrote {name}.", whole_file_diff("+", text)
        case "delete":
            arguments = {"path": path, "old": text, "new": ""}
            yield "edit_file", arguments, f"Deleted {name}.", whole_file_diff("-", text)
        case "update":
            hunks = text.removesuffix(f"\n\nMoved to: {moved_to}").removesuffix("\n")
            sides = {"old": _side("-", hunks), "new": _side("+", hunks)}
            if moved_to:
                outcome = f"Moved {name} to {_relative_to_game(moved_to, config)}."
                yield "edit_file", {"path": path, "old": "(the whole file)", "new": ""}, outcome, ""
                yield "edit_file", {"path": moved_to, **sides}, outcome, hunks
            else:
                yield "edit_file", {"path": path, **sides}, f"Changed {name}.", hunks
        case unknown:
            yield f"patch_{unknown}", {"path": path}, "", ""  # The guard refuses it.


def _side(sign: str, hunks: str) -> str:
    return "\n".join(line[1:] for line in hunks.split("\n") if line.startswith(sign))


def _relative_to_game(path: str, config: AgentConfig) -> str:
    inside = path.removeprefix(f"{config.game}/")
    return f"./{inside}" if inside.startswith("-") else inside
