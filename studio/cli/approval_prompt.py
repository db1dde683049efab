"""Puts a card's question to the person at the terminal."""

import asyncio
import contextlib
import os
import sys
import threading

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.questions import Question
from studio.chat.activity import Activity
from studio.cli.terminal import without_controls
from studio.guard.approvals import MAX_ANSWER, Approvals

_YES = ("y", "Y", "yes", "Yes", "YES")


def has_terminal() -> bool:
    return os.isatty(0) and os.isatty(2)


def describe_question(question: Question) -> str:
    reason = question.reason and f"The agent says: {question.reason}"
    asked = " ".join(filter(None, (question.title, question.target, question.detail, reason)))
    return asked + "".join(f"\n    {line}" for line in question.shown.splitlines())


class ApprovalPrompter:
    """Asks about each card in turn. Anything but a number that was offered is a no."""

    def __init__(self, approvals: Approvals) -> None:
        self._approvals = approvals
        self._one = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def __call__(self, event: events.Event | Activity) -> None:
        if isinstance(event, events.ApprovalRequested):
            self._tasks.add(task := asyncio.create_task(self._put(event)))
            task.add_done_callback(self._tasks.discard)

    async def _put(self, card: events.ApprovalRequested) -> None:
        async with self._one:
            if not self._approvals.is_open(card.id):
                return
            question = card.question
            if question.kind == "choice":
                await self._put_choice(card)
                return
            options = {str(number): each for number, each in enumerate(question.options, 1)}
            menu = "".join(f"  {number}. {each.label}\n" for number, each in options.items())
            if card.seconds:
                menu += f"With no answer in {card.seconds:.0f} s, it is “not now”.\n"
            typed = await _read(f"{describe_question(question)}\n{menu}Choose a number: ")
            option = options.get(typed)
            choice = option.choice if option else "no"
            extras = [
                site
                for site in question.extras
                if choice != "no" and await _read(f"Also open {site}? [y/N] ") in _YES
            ]
            with contextlib.suppress(StudioError):  # The turn was stopped meanwhile.
                self._approvals.answer(card.id, choice, extras)

    async def _put_choice(self, card: events.ApprovalRequested) -> None:
        """Take a choice by its number, or the creator's own words. An empty line declines."""
        question = card.question
        choices = {str(number): each for number, each in enumerate(question.choices, 1)}
        menu = "".join(f"  {number}. {each}\n" for number, each in choices.items())
        how = f"A number, your own words, or Enter for “{question.options[-1].label}”: "
        typed = await _read(f"{describe_question(question)}\n{menu}{how}")
        text = choices.get(typed, typed)[:MAX_ANSWER]
        with contextlib.suppress(StudioError):
            self._approvals.answer(card.id, "once" if text else "no", text=text)


async def _read(prompt: str) -> str:
    """Print a prompt and read a line, on a thread that cannot hold up the program's end."""
    print(without_controls(prompt), end="", file=sys.stderr, flush=True)
    loop = asyncio.get_running_loop()
    typed: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = b""
        with contextlib.suppress(OSError):
            line = os.read(0, 4096)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(typed.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await typed.get()).decode(errors="replace").strip()
