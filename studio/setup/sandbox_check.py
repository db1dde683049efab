"""Whether agent processes can run here, and the fix if they cannot."""

import os
import shlex
import shutil
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.sandbox import Fix, ProcessSandbox, SandboxError, SetupProblem
from studio.sandbox.trusted import run_trusted

_PROMPT_DISMISSED, _NOT_AUTHORISED = 126, 127  # pkexec's own exit statuses.


async def find_sandbox_problem() -> SetupProblem | None:
    """Starts a real sandbox that opens no game."""
    try:
        await (await ProcessSandbox.create()).close()
    except SetupProblem as problem:
        return problem
    except SandboxError as error:
        return SetupProblem("sandbox_broken", "The sandbox didn’t start", str(error))
    return None


def is_administrator() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def command_to_type(fix: Fix) -> str:
    return shlex.join(fix.command if is_administrator() else ("sudo", *fix.command))


async def apply_fix(fix: Fix, on_line: Callable[[str], None]) -> None:
    """Run the fix through the system's own password prompt. Raises StudioError."""
    by_hand = "You can try again, or copy the command and run it in a terminal."
    prompt = () if is_administrator() else ("pkexec",)
    for program in (*prompt, fix.command[0]):
        if shutil.which(program, path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin") is None:
            raise StudioError(f"This computer has no {program}.", by_hand, code="fix_failed")
    try:
        status = await run_trusted([*prompt, *fix.command], on_line)
    except OSError as error:
        raise StudioError(f"It could not start: {error}.", by_hand, code="fix_failed") from None
    if prompt and status in (_PROMPT_DISMISSED, _NOT_AUTHORISED):
        raise StudioError(
            "No password was given, so nothing changed.", by_hand, code="fix_declined"
        )
    if status:
        raise StudioError(f"That didn’t work (status {status}).", by_hand, code="fix_failed")
