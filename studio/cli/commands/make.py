"""`studio make`, `review`, `improve` and `continue`: one turn each."""

import argparse
import asyncio
import os

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.events import Task
from studio.chat.improve.budget import improve_task
from studio.chat.limits import check_message
from studio.cli.approval_prompt import ApprovalPrompter, has_terminal
from studio.cli.arguments import USUAL_ROUNDS
from studio.cli.terminal import on_stop_signal
from studio.cli.turn_printer import TurnPrinter, print_json
from studio.core import Studio
from studio.games.library.create import create_at
from studio.guard.profiles import load_profile
from studio.models.choosing import choose_model, choose_tester


def run(arguments: argparse.Namespace) -> int:
    return asyncio.run(_run(arguments))


def _improve_task(arguments: argparse.Namespace) -> tuple[str, Task]:
    minutes, dollars = arguments.minutes, arguments.dollars
    has_no_rounds = arguments.rounds is USUAL_ROUNDS and (minutes, dollars) != (None, None)
    rounds = None if has_no_rounds else int(arguments.rounds)
    return improve_task(
        rounds, arguments.tokens, minutes=minutes, dollars=dollars, goal=arguments.goal
    )


async def _run(arguments: argparse.Namespace) -> int:
    is_make = arguments.command == "make"
    if is_make:
        check_message(arguments.prompt)
    profile = None if arguments.profile is None else load_profile(arguments.profile).name
    key = os.environ.pop("STUDIO_API_KEY", "").strip() or None
    async with Studio(key=key, attended=has_terminal()) as studio:
        exists = not is_make or os.path.lexists(os.path.expanduser(arguments.folder))
        game = studio.open_game(arguments.folder) if exists else None
        choice = await choose_model(studio, arguments, game and studio.chat_for(game).model)
        game = game or studio.library.open(create_at(arguments.folder, None), is_new=True)
        chat = studio.chat_for(game)
        # A profile stays with its chat, so no flag can widen what an earlier turn was held to.
        differs = profile is not None and profile != chat.profile and bool(chat.history(turns=1))
        if exists and (arguments.new_chat or differs):
            chat = studio.chats.create(game, profile=profile)
        if profile:
            chat.use_profile(profile)
        chat.subscribe(print_json if arguments.json else TurnPrinter())
        chat.subscribe(ApprovalPrompter(chat.approvals))
        tester = choose_tester(studio, getattr(arguments, "tester_model", None), choice)
        if is_make:
            named = arguments.tools and arguments.tools.lower().replace(",", " ").split()
            tools = None if named is None else set(named) - {"none"}
            turn = chat.send(
                arguments.prompt, model=choice, tools=tools, approvals=arguments.approvals
            )
        elif arguments.command == "review":
            turn = chat.review(model=choice, tester=tester)
        elif arguments.command == "continue":
            turn = chat.continue_turn(model=choice).done
        else:
            text, task = _improve_task(arguments)
            turn = chat.send(text, model=choice, task=replace(task, tester=tester))
        stopping = []
        on_stop_signal(lambda _: stopping.append(asyncio.create_task(chat.stop())))
        ending = await turn
    if ending.error and not arguments.json:
        raise StudioError(ending.error.message, ending.error.next_step)
    return 0 if ending.status == "completed" else 1
