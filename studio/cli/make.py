"""`studio make`"""

import argparse
import asyncio
import os
import sys

import msgspec

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.chat import check_message
from studio.chat.step_words import describe_call
from studio.cli.model_flags import choose_model
from studio.cli.terminal import complain, harmless, on_stop_signal, write_out
from studio.core import Studio
from studio.games.creating import create_at
from studio.models.interface import Busy


def run(arguments: argparse.Namespace) -> int:
    return asyncio.run(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    check_message(arguments.prompt)
    async with Studio(key=os.environ.pop("STUDIO_API_KEY", "").strip() or None) as studio:
        exists = os.path.lexists(os.path.expanduser(arguments.folder))
        game = studio.open_game(arguments.folder) if exists else None
        choice = await choose_model(studio, arguments, game and studio.chat_for(game).model)
        game = game or studio.library.open(create_at(arguments.folder, None), is_new=True)
        chat = studio.chat_for(game, new=arguments.new_chat and exists)
        chat.subscribe(_print_json if arguments.json else _Narrator())
        turn = chat.send(arguments.prompt, model=choice)
        stopping = []
        on_stop_signal(lambda _: stopping.append(asyncio.create_task(chat.stop())))
        ending = await turn
    if ending.error and not arguments.json:
        raise StudioError(ending.error.message, ending.error.next_step)
    return 0 if ending.status == "completed" else 1


def _print_json(news: events.Event | Busy) -> None:
    if not isinstance(news, Busy):
        write_out(msgspec.json.encode(news) + b"\n")


class _Narrator:
    """The reply on standard output; the steps on standard error."""

    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, news: events.Event | Busy) -> None:
        if isinstance(news, events.TextDelta):
            write_out(harmless(news.text).encode(sys.stdout.encoding, "replace"))
            self._mid_line = not news.text.endswith("\n")
            return
        if self._mid_line and not isinstance(news, Busy):
            write_out(b"\n")
            self._mid_line = False
        match news:
            case events.ToolCall():
                print(harmless(f"· {describe_call(news).doing}"), file=sys.stderr)
            case events.ToolResult(status="error"):
                print(harmless(f"  failed: {news.text.splitlines()[-1][:200]}"), file=sys.stderr)
            case events.Retried():
                complain(f"{news.reason} Trying again in {news.seconds:.0f} s.")
            case events.Notice():
                complain(news.text)
            case events.TurnFinished(status="canceled"):
                complain("Stopped. What was finished is kept.")
