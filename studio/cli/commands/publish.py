"""`studio publish`: lists a game's files, asks at the terminal, and puts them on a host."""

import argparse
import asyncio
import getpass
import os
import sys
from collections.abc import Sequence

from studio.base.errors import StudioError
from studio.cli.open_workspace import workspace_at
from studio.cli.terminal import complain, run_until_stopped, without_controls
from studio.files.threads import in_thread
from studio.models import threads
from studio.models.keys import clean_key
from studio.runtimes.interface import InstallPlan
from studio.setup.butler_check import find_butler_problem
from studio.setup.report import describe_problem
from studio.share.hosts import HOSTS, HostId, forget_token, save_token, saved_token
from studio.share.itch import page_of
from studio.share.published_sites import read_place
from studio.share.publishing import Destination, list_files, publish, what_next
from studio.share.site import prepare_site
from studio.workspace.export.summary import notes


def run(arguments: argparse.Namespace) -> int:
    if arguments.forget_token:
        asyncio.run(forget_token(arguments.host))
        return 0
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        complain("Nothing was published. This command asks you first, so it needs a terminal.")
        return 1
    host, folder = arguments.host, arguments.folder.resolve()
    if host == "itch" and (problem := asyncio.run(find_butler_problem(folder))):
        complain(describe_problem(problem))
        return 1
    saved = asyncio.run(saved_token(host))
    return run_until_stopped(_publish(arguments, saved or _ask_for_token(host), bool(saved)))


async def _publish(arguments: argparse.Namespace, token: str, is_saved: bool) -> int:
    async def consent(plan: InstallPlan) -> Sequence[str]:
        return ()

    host: HostId = arguments.host
    async with workspace_at(arguments.folder) as workspace:
        to = _destination(workspace.game.id, arguments)
        print("Building and checking the game…", flush=True)
        async with prepare_site(
            workspace,
            checkpoint_id=arguments.checkpoint,
            ask_to_install=consent if arguments.install else None,
        ) as site:
            files = await in_thread(list_files, site, host)
            print(without_controls("\n\n".join(filter(None, [notes(site), files.lines]))))
            for warning in site.warnings:
                complain(f"Warning: {warning.message}")
            if not await _agrees(f"Publish {files.summary} to {to.words}? [y/N] "):
                complain("Nothing was published.")
                return 1
            try:
                place = await publish(workspace.game, files, to, token, lambda step, line: None)
            except StudioError as error:
                if is_saved and error.code == "wrong_token":
                    error.next_step += " --forget-token removes the saved one."
                complain(f"{error.message} {error.next_step}")
                return 1
    print(f"Published: {place.address}\n{what_next(site, host)}")
    if not is_saved and not await save_token(host, token):
        complain(f"The {HOSTS[host].token_name} was not saved, as no keyring took it.")
    return 0


def _destination(game_id: str, arguments: argparse.Namespace) -> Destination:
    host = arguments.host
    if arguments.page if host == "netlify" else arguments.new_address:
        raise StudioError("--page is for itch, and --new-address for netlify.", code="bad_target")
    place = read_place(game_id, host)
    if host == "netlify":
        return Destination(host, None if arguments.new_address else place)
    if not (arguments.page or place):
        raise StudioError("Name the game’s page on itch.io with --page.", code="bad_target")
    return Destination(host, page_of(arguments.page) if arguments.page else place)


async def _agrees(question: str) -> bool:
    print(question, end="", flush=True)
    # A thread that waits in sys.stdin would hold its lock, and spoil the exit after Ctrl-C.
    answer = await threads.in_thread(lambda: os.read(sys.stdin.fileno(), 1024))
    return answer.strip().lower() in (b"y", b"yes")


def _ask_for_token(host: HostId) -> str:
    name, token_name, page = HOSTS[host]
    print(f"Make one at {page}")
    try:
        return clean_key(getpass.getpass(f"{name} {token_name}: "))
    except EOFError:
        raise StudioError(f"No {token_name} was given.", code="no_token") from None
