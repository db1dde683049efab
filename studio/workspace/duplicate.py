"""Makes a second game from a game's files."""

import contextlib
import shutil
from collections.abc import Callable
from typing import NamedTuple

from studio.base.config.config_files import write_whole
from studio.base.config.rules import rules_path
from studio.base.errors import StudioError
from studio.files.copy import copy_sources
from studio.files.threads import in_thread
from studio.games.library import Game, Library
from studio.games.library.create import create_named
from studio.games.library.thumbnails import keep_thumbnail
from studio.runtimes.detect import is_rebuilt
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.checks.evidence import copy_evidence
from studio.workspace.plan.store import PlanStore


class Duplicate(NamedTuple):
    game: Game
    left_out: list[str]
    """What could not be read, or is neither a file, a folder nor a link."""


async def duplicate(
    library: Library, game: Game, on_progress: Callable[[float], None]
) -> Duplicate:
    """Copy a game into the library. Stopped or failed, it leaves nothing.

    `on_progress` gets 0 to 1, in another thread.

    The copy has the game's plan, and keeps to its rules. It has none of its chats or answers to
    cards.
    """
    game.check_there()
    root = library.games_root()
    if root.resolve().is_relative_to(game.folder):
        raise StudioError(
            "Your games’ folder lies inside this game, so it cannot be copied there.",
            code="no_copy",
        )
    copy = create_named(root, f"{game.file_name} copy", None)
    try:
        try:
            left_out = await in_thread(copy_sources, game.folder, copy, is_rebuilt, on_progress)
            rules = rules_path(game.id)
            written = rules.read_bytes() if rules.is_file() else None
        except OSError as error:
            raise StudioError(
                f"“{game.name}” could not be copied: {error.strerror}.",
                f"Check that the disk of {root} has room.",
                code="no_copy",
            ) from None
        made = library.open(copy, is_new=True)
        if written is not None:
            write_whole(rules_path(made.id), written)
        await in_thread(_copy_plan, game, made)
    except BaseException:
        with contextlib.suppress(OSError):
            await uninterrupted(in_thread(shutil.rmtree, copy))
        raise
    keep_thumbnail(made, game.thumbnail)
    return Duplicate(made, left_out)


def _copy_plan(game: Game, copy: Game) -> None:
    """Give a copy the game's plan and evidence. A plan that cannot be read stops no copy."""
    try:
        plan = PlanStore(game).read()
    except StudioError:
        return
    PlanStore(copy).change(lambda _: plan)
    copy_evidence(game.id, copy.id)
