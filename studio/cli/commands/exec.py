"""`studio exec`: runs one process in the sandbox."""

import argparse
import contextlib
import dataclasses
import os
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from studio.base.paths import real_path
from studio.cli.terminal import complain, run_until_stopped
from studio.games.access.sandbox_rules import rules_for_game
from studio.games.library import Library, game_folder
from studio.sandbox import Overlay, ProcessSandbox, Refused, RunResult, Violation
from studio.workspace.outside.other_games import saved_meanwhile
from studio.workspace.recovery import recover

if TYPE_CHECKING:
    from studio.games.checkpoints import LeftOut

TIMED_OUT = 124
_MAX_NAMED = 5


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_execute(arguments))


async def _execute(arguments: argparse.Namespace) -> int:
    argv = arguments.argv[1:] if arguments.argv[:1] == ["--"] else arguments.argv
    if not argv:
        raise Refused("Name a program to run, as in: studio exec -- ls")
    env = dict(map(_variable, arguments.env))
    folder = game_folder(arguments.folder)
    async with contextlib.AsyncExitStack() as stack:
        with contextlib.closing(Library()) as library:
            recover(library)
            games = library.games()
            sandbox = await ProcessSandbox.create(
                **rules_for_game(folder, games, arguments.write),
                readable_roots=arguments.read,
                deny_read=_both_readings(arguments.deny_read, folder),
                deny_write=_both_readings(arguments.deny_write, folder),
                allowed_domains=arguments.allow_domain,
                intranet_domains=arguments.intranet,
                denied_domains=arguments.deny_domain,
            )
            await stack.enter_async_context(sandbox)
            if all(game.folder != folder for game in games):
                games.append(library.open(folder))  # It may be a known game that has moved.
        stack.callback(lambda: _print_violations(sandbox.take_violations()))
        for port in arguments.expose:
            sandbox.expose(port, host_port=port)
        report = stack.enter_context(_report_file(arguments.report)) if arguments.report else None
        saving = saved_meanwhile(games, [folder, *arguments.write], by_agent=False)
        denied = _both_readings([*arguments.deny_read, *arguments.deny_write], folder)
        _print_unsaved(await stack.enter_async_context(saving), [*map(real_path, denied)])
        result = await sandbox.run(
            argv,
            cwd=folder,
            env=env,
            timeout=arguments.timeout,
            memory_mib=arguments.memory,
            max_processes=arguments.processes,
            disk_reserve_mib=arguments.disk_reserve,
            overlay=Overlay(git_writable=arguments.git),
            streams="tee" if report else "inherit",
        )
        _conclude(result, arguments.timeout, report)
    return TIMED_OUT if result.timed_out else result.exit_code


def _both_readings(paths: list[str], game: Path) -> list[str]:
    """Add each relative deny as seen from the game too, since either could be meant."""
    in_game = [
        str(game / path)
        for path in paths
        if path and not path.startswith("~") and not Path(path).anchor
        if os.path.lexists(game / path) or not Path(os.path.realpath(path)).is_relative_to(game)
    ]
    return paths + in_game


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Refused("--env takes NAME=VALUE, and one has no equals sign.")
    return name, value


@contextlib.contextmanager
def _report_file(path: Path) -> Iterator[TextIO]:
    """Open the report before the run. A link is refused, as a process could plant one."""
    try:
        fd = _open_to_write(path)
    except OSError as error:
        why = "it is a link" if path.is_symlink() else error.strerror
        raise Refused(f"The report cannot be written to {path}: {why}.") from None
    try:
        with open(fd, "w", encoding="utf-8") as file:
            yield file
            if stat.S_ISREG(os.fstat(fd).st_mode):
                file.truncate()
    except OSError as error:
        raise Refused(f"The report could not be written to {path}: {error.strerror}.") from None


def _open_to_write(path: Path) -> int:
    flags, mode = os.O_WRONLY | os.O_CREAT, stat.S_IRUSR | stat.S_IWUSR
    if sys.platform == "win32":  # It can only look first.
        if path.is_symlink():
            raise OSError
        return os.open(path, flags, mode)
    fd = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode)
    os.set_blocking(fd, True)
    return fd


def _print_unsaved(left_out: Mapping[Path, Sequence["LeftOut"]], denied: Sequence[Path]) -> None:
    unsaved = [
        (game / each.path, each.why)
        for game, found in left_out.items()
        for each in found
        if each.is_read_only and not any(map((game / each.path).is_relative_to, denied))
    ]
    for path, why in unsaved[:_MAX_NAMED]:
        complain(f"No checkpoint holds {path}, as {why}. --deny-write protects it.")
    if len(unsaved) > _MAX_NAMED:
        complain(f"There are {len(unsaved)} such paths in all.")


def _print_violations(violations: Sequence[Violation]) -> None:
    for violation in violations:
        if violation.kind not in ("read", "write"):  # The program has already shown those errors.
            complain(violation.detail)


def _conclude(result: RunResult, timeout: float | None, report: TextIO | None) -> None:
    _print_violations(result.violations)
    if result.timed_out:
        complain(f"The command was stopped at its time limit of {timeout:g} s.")
    if report:
        import json

        print(json.dumps(dataclasses.asdict(result)), file=report)
