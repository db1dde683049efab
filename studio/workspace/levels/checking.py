"""Finds out whether levels that the creator has changed can still be won."""

from collections.abc import Sequence

from studio.base.records.checks import CheckResult
from studio.base.temp_files import temporary_directory
from studio.workspace.checks.running import CheckRequest, checks_of, run_on_game
from studio.workspace.levels.format import Level, LevelSet
from studio.workspace.workspace import Workspace


def changed_levels(before: LevelSet | None, after: LevelSet) -> list[Level]:
    """List the levels with a map or a scene that the earlier version did not have."""
    known = {(each.rows, each.scene) for each in before.levels} if before else set()
    return [each for each in after.levels if (each.rows, each.scene) not in known]


async def check_levels(workspace: Workspace, levels: Sequence[Level]) -> list[CheckResult]:
    """Run those checks of these levels that the game has. Raises StudioError or SandboxError."""
    checks = await checks_of(workspace)
    named = {each.check.rpartition("/")[2].removesuffix(checks.suffix) for each in levels}
    if not (wanted := [CheckRequest(checks, name) for name in checks.names if name in named]):
        return []
    await workspace.live.start(unasked=True)  # A save is no leave to run the game's own scripts.
    with temporary_directory() as pictures:
        return await run_on_game(workspace, wanted, pictures, lambda _: None)
