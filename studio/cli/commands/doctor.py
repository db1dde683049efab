"""`studio doctor`: lists this computer's problems, and applies a fix."""

import argparse
import asyncio
import contextlib
import json
import sys
import threading
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.base.sign_in_prompt import SignInPrompt
from studio.cli.terminal import run_until_stopped, without_controls
from studio.models.services import SERVICES
from studio.setup.checks import Checks
from studio.setup.fixing import apply_remedy
from studio.setup.problems import Problem, Progress
from studio.setup.report import as_fields, describe_problem, limits_of, without_secrets


def run(arguments: argparse.Namespace) -> int:
    if arguments.self_test:
        from studio.cli.commands import self_test

        return run_until_stopped(self_test.run(arguments))
    if arguments.install_agents:
        raise StudioError("--install-agents goes with --self-test.", "Give both, or neither.")
    return asyncio.run(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    checks = Checks(SERVICES)
    code = (arguments.fix or "").strip().lower()
    problems = await checks.find_all(with_code=code)
    if arguments.fix:
        await _fix(code, problems)
        problems = await checks.find_all(with_code=code)
    ready, limits = checks.capabilities is not None, limits_of(checks.capabilities)
    if arguments.json:
        print(json.dumps(as_fields(checks.capabilities, problems)))
    else:
        verdict = "The sandbox works, so the agent can run." if ready else "The agent cannot run."
        parts = [
            *(f"[{each.code}] {describe_problem(each)}" for each in problems),
            *limits,
            verdict,
        ]
        print(without_controls("\n\n".join(parts)))
    return 0 if ready and all(each.code != code for each in problems) else 1


async def _fix(code: str, problems: list[Problem]) -> None:
    problem = next((each for each in problems if each.code == code), None)
    if problem is None:
        found = ", ".join(each.code for each in problems) or "none"
        raise StudioError(f"This computer has no problem {code!r}.", f"It has: {found}.")
    # What the studio does itself comes first: that is what a copied --fix stands for.
    usable = [each for each in problem.remedies if each.action or each.command]
    if not usable:
        raise StudioError("The studio cannot mend that itself.", describe_problem(problem))
    remedy = min(usable, key=lambda each: each.action is None)
    if remedy.about:
        print(without_controls(remedy.about), file=sys.stderr, flush=True)
    await apply_remedy(remedy, _ProgressPrinter())


class _ProgressPrinter:
    """Prints a fix's progress: each tenth of a download, and each line of a command."""

    def __init__(self) -> None:
        self._tenth = -1
        self._sign_in: SignInPrompt | None = None
        self._is_reading = False

    def __call__(self, progress: Progress) -> None:
        tenth = -1 if progress.done is None else int(progress.done * 10)
        if tenth < 0 or tenth != self._tenth:
            print(without_controls(without_secrets(progress.text)), file=sys.stderr, flush=True)
        self._tenth = tenth
        if progress.sign_in and progress.sign_in != self._sign_in:
            self._sign_in = progress.sign_in
            self._explain(progress.sign_in)

    def _explain(self, sign_in: SignInPrompt) -> None:
        steps = [
            f"Open {sign_in.address}",
            *[f"Type this code there: {sign_in.code}"] * bool(sign_in.code),
        ]
        steps += ["Paste here what the page gives you, and press Enter."] * bool(sign_in.answer)
        print(*steps, sep="\n", file=sys.stderr, flush=True)
        if sign_in.answer and not self._is_reading:
            self._is_reading = True
            arguments = (asyncio.get_running_loop(), sign_in.answer)
            threading.Thread(target=_pass_on_lines, args=arguments, daemon=True).start()


def _pass_on_lines(loop: asyncio.AbstractEventLoop, answer: Callable[[str], None]) -> None:
    def give(line: str) -> None:
        try:
            answer(line)
        except StudioError as error:
            print(error, file=sys.stderr)

    # Unbuffered, as Python cannot quit while a thread holds the lock of sys.stdin.
    with contextlib.suppress(OSError, RuntimeError), open(0, "rb", 0, closefd=False) as lines:
        for line in lines:
            loop.call_soon_threadsafe(give, line.decode(errors="replace"))
