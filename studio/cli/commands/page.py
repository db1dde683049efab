"""`studio page`: saves a cover, screenshots, a GIF and the words for a game's page."""

import argparse
import asyncio

from studio.cli.terminal import complain, run_until_stopped, without_controls
from studio.core import Studio
from studio.share.page_kit.kit import cover_from, gather, save
from studio.share.page_kit.texts import has_agent_built


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    own = await cover_from(arguments.cover) if arguments.cover else None
    async with Studio() as studio:
        game = studio.open_game(arguments.folder)
        by_agent = has_agent_built(studio.store, [each.id for each in studio.chats.list(game)])
        workspace = studio.workspace(game)
        kit = await gather(workspace, arguments.check, lambda step, line: None, by_agent=by_agent)
    folder = await asyncio.to_thread(save, kit, own or kit.covers[kit.best_cover], arguments.out)
    print(without_controls(f"Wrote {folder}."))
    if not kit.clip.gif:
        complain(f"It has no GIF. {kit.clip.about}")
    return 0
