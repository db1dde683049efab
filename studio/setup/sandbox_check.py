"""Whether agent processes can run here."""

from pathlib import Path

from studio.sandbox import Capabilities, ProcessSandbox, SandboxError, SetupProblem
from studio.sandbox.host import interpreter
from studio.setup.problems import Problem, Remedy, from_sandbox


def forget_findings() -> None:
    """Make the next probe look afresh. Until then, what was found out about WSL is kept."""
    if interpreter.through_wsl():
        from studio.sandbox.host.wsl_node import forget_distribution

        forget_distribution()


async def probe_sandbox(game: Path | None = None) -> Capabilities | Problem:
    """Start a real sandbox. With a game, also find what is wrong with its folder's place."""
    try:
        async with await ProcessSandbox.create(readable_roots=[game] if game else []) as sandbox:
            return sandbox.capabilities
    except SetupProblem as problem:
        return from_sandbox(problem)
    except SandboxError as error:
        advice = Remedy("Check that the studio’s own folders can be written and have room.")
        title = "The sandbox didn’t start"
        return Problem("sandbox", "sandbox_broken", title, str(error), (advice,))
