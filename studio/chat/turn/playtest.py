"""Play-tests a game for a turn, after asking for what it lacks."""

from collections.abc import Callable, Sequence

import msgspec

from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Move, Report
from studio.chat.install_approvals import InstallApprovals
from studio.games.access.game_access import GameAccess
from studio.workspace.live_game import LiveGame
from studio.workspace.play_pictures import new_picture_folder

_SITE_ROUNDS = 3  # One site's files can name another's, as a font's style sheet does.


async def playtest_game(
    access: GameAccess, live: LiveGame, installs: InstallApprovals, moves: Sequence[Move]
) -> Report:
    """Play-test the game, and again if the creator allows packages or sites that it lacks."""
    pictures = new_picture_folder(access.game.id)
    try:
        report = await live.play(pictures, moves)
    except StudioError as error:
        if error.code != "packages_missing":
            raise
        await installs.install()
        report = await live.play(pictures, moves)
    for _ in range(_SITE_ROUNDS):
        if not await installs.ask_for_sites(report.blocked):
            break
        report = await live.play(pictures, moves)
    return _masked(report, access.mask)


def _masked(report: Report, mask: Callable[[str], str]) -> Report:
    """Mask a report: a command can put a granted secret into the game, whose errors quote it."""

    def of(errors: Sequence[GameError]) -> tuple[GameError, ...]:
        return tuple(GameError(mask(each.message), mask(each.file), each.line) for each in errors)

    return msgspec.structs.replace(
        report,
        errors=of(report.errors),
        logged=of(report.logged),
        missing=tuple(map(mask, report.missing)),
        blocked=tuple(map(mask, report.blocked)),
    )
