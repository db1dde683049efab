"""What the creator does to a game between turns: runs a command, or saves a checkpoint.

Each holds the game's turn lock, so two never write one game at once.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple, cast

from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.games.access.game_sandbox import GameSandbox
from studio.games.checkpoints import Checkpoint
from studio.games.library import Game
from studio.guard.access_prompt import Refusal
from studio.guard.tool_guard import ToolGuard
from studio.runtimes.detect import checkpoints_of
from studio.sandbox import RunResult, SandboxError, SetupProblem, Violation
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.turn_lock import TurnLock

MAX_COMMAND = 10_000
MAX_LABEL = 100
TIME_LIMIT = 600  # Seconds. Messages wait behind a command, so a forgotten server must end.

_PLAIN = {"NO_COLOR": "1", "FORCE_COLOR": "0"}


class CommandOutcome(NamedTuple):
    result: RunResult | None
    """None if it was stopped."""
    violations: tuple[Violation, ...]
    checkpoint: Checkpoint | None
    """The checkpoint of the files afterwards, if it changed any."""


async def save_checkpoint(game: Game, label: str) -> Checkpoint:
    with _holding_turn_lock(game):
        save = asyncio.to_thread(checkpoints_of(game).save, _one_line(label), "manual")
        return await uninterrupted(save)


async def run_command(
    game: Game,
    get_sandbox: Callable[[], Awaitable[GameSandbox]],
    tool_guard: ToolGuard,
    command: str,
    on_output: Callable[[str, str], None],
    stop: asyncio.Event,
) -> CommandOutcome:
    """Run a command as the agent's would run, but with nothing asked.

    `on_output` gets unmasked pieces of a stream. A rewind stops the command, as `stop` does.
    However it ends, what it changed is saved.
    """
    if len(command) > MAX_COMMAND or "\0" in command:
        raise StudioError(
            f"A command is plain text of at most {MAX_COMMAND:,} characters.", code="bad_command"
        )
    with _holding_turn_lock(game) as lock, _as_studio_errors():
        permission = await tool_guard.admit_creator(command)
        sandbox, checkpoints = await get_sandbox(), checkpoints_of(game)

        async def save(moment: str) -> Checkpoint | None:
            label = _one_line(f"{moment} your command: {tool_guard.mask(command)}")
            return await uninterrupted(asyncio.to_thread(checkpoints.save_if_changed, label))

        await save("Before")
        running = asyncio.create_task(
            sandbox.run(
                command,
                cwd=game.folder,
                env={**_PLAIN, **permission.env},
                timeout=TIME_LIMIT,
                label="console",
                on_output=on_output,
                overlay=permission.overlay,
            )
        )
        tasks = [running, *map(asyncio.ensure_future, (stop.wait(), lock.until_wanted()))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            try:
                await uninterrupted(asyncio.wait(tasks))
            finally:
                saved = await save("After")
        result = None if running.cancelled() else running.result()
        return CommandOutcome(
            result, result.violations if result else sandbox.take_violations(), saved
        )


@contextlib.contextmanager
def _holding_turn_lock(game: Game) -> Iterator[TurnLock]:
    """Hold the game's turn lock, or raise `busy`."""
    if (lock := TurnLock.take(game.id)) is None:
        raise StudioError(
            "The agent or a command is working on this game.",
            "Wait for it to finish, or stop it.",
            code="busy",
        )
    try:
        yield lock
    finally:
        lock.release()


@contextlib.contextmanager
def _as_studio_errors() -> Iterator[None]:
    """Turn a refusal or a failure of the sandbox into a StudioError."""
    try:
        yield
    except SetupProblem as problem:
        raise StudioError(
            f"{problem.title}.", problem.detail, code=cast("ErrorCode", problem.code)
        ) from None
    except (Refusal, SandboxError) as error:
        raise StudioError(str(error), code="not_run") from None


def _one_line(label: str) -> str:
    return " ".join(label.split())[:MAX_LABEL] or "Saved by you"
