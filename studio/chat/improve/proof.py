"""Finds what a round has lost of all that was proven before it.

A check that passed must still pass. So must the version in which the run first found it, or a
check could be weakened in one round and its feature broken in the next.
"""

from collections.abc import Mapping, Sequence

from studio.base.records import events
from studio.base.records.checks import TurnChecks
from studio.base.records.improving import GameStatus
from studio.base.records.plan import FeatureState
from studio.base.resources import resource
from studio.base.temp_files import temporary_directory
from studio.chat.improve.prompts import quoted
from studio.games.checkpoints import Checkpoint
from studio.workspace.checks.files import CheckSet
from studio.workspace.checks.running import CheckRequest, checks_of_checkpoint, run_on_game
from studio.workspace.plan.status import read_plan
from studio.workspace.workspace import Workspace

_WEAKENED = (
    "The check “{}” passed before this round. You have removed or weakened it, or its earlier "
    "version now fails. Put it back and make it pass, unless the creator asked for that change."
)


def standing_of(
    checkpoint: Checkpoint, played: events.Playtested | None, plan: Sequence[FeatureState]
) -> GameStatus:
    """Gather what is known of a checkpoint. `plan` includes the features that are struck out."""
    results = played.checks.results if played else ()
    unplanned = [each for each in results if each.name not in {f.check for f in plan}]
    features = [each for each in plan if not each.struck]

    def titles(*statuses: str) -> list[str]:
        return [each.title for each in features if each.status in statuses]

    return GameStatus(
        checkpoint.id,
        checkpoint.content,
        has_game=played is not None,
        has_plan=bool(features),
        passing=tuple(each.name for each in results if each.ok),
        # Beside a plan, only what the plan counts as proof is called so.
        proven=(*titles("proven"), *(e.title for e in unplanned if e.ok and not features)),
        seen=tuple(titles("seen")),
        broken=(*titles("broken"), *(each.title for each in unplanned if not each.ok)),
        unproven=tuple(titles("unchecked", "todo")),
    )


class ProofGuard:
    """Holds one round to the checks that passed at the last good checkpoint."""

    def __init__(
        self, workspace: Workspace, good: GameStatus, first_versions: Mapping[str, str]
    ) -> None:
        self._workspace, self._good, self._first_versions = workspace, good, first_versions
        self._guarded: set[str] = set(good.passing)
        self._told: set[str] = set()
        self._saved: dict[str, CheckSet] = {}
        self.weakened: dict[str, str] = {}
        """The title of each check that no longer proves what it did, by its name."""
        self.edited: dict[str, str] = {}
        """The same for each that has been changed in any way."""

    async def find_weakened(self, checks: TurnChecks) -> list[str]:
        """Take in a run of all the checks, and describe each weakened one, once."""
        plan = await read_plan(self._workspace, with_struck=True)
        wanted = {each.check for each in plan if not each.struck}
        struck = {each.check for each in plan if each.struck} - wanted
        self._guarded = {name for name in self._good.passing if name not in struck}
        for name in (each.name for each in checks.changed):
            if name in self._guarded and name not in wanted and await self._is_a_starters(name):
                self._guarded.remove(name)
        weak = {each.check for each in plan if each.is_weak and each.title in self._good.proven}
        changed = [each for each in checks.changed if each.name in self._guarded]
        self.edited = {each.name: each.title for each in changed}
        self.weakened = await self._failing_first_versions() | {
            each.name: each.title
            for each in changed
            if each.removed or not each.earlier_passes or each.name in weak
        }
        untold = self.weakened.keys() - self._told - set(checks.broken)
        self._told |= untold
        return [_WEAKENED.format(self.weakened[name]) for name in sorted(untold)]

    def losses(self, played: events.Playtested | None) -> list[str]:
        """Describe what no longer works, apart from the `weakened` checks."""
        if not self._good.has_game:
            return []
        if played is None:
            return ["The game could no longer be played."]
        results = [each for each in played.checks.results if each.name in self._guarded]
        broken = [each.title for each in results if not each.ok]
        lost = [f"It broke {quoted(broken)}."] if broken else []
        if self._guarded - {each.name for each in results} - self.weakened.keys():
            lost.append("The game’s checks could no longer be run.")
        return [*lost, *(f"It brought a new fault: {each}" for each in played.new)]

    async def _failing_first_versions(self) -> dict[str, str]:
        wanted = [
            CheckRequest(await self._checks_at(checkpoint), name)
            for name, checkpoint in self._first_versions.items()
            if name in self._guarded
        ]
        with temporary_directory() as pictures:
            results = await run_on_game(self._workspace, wanted, pictures, lambda _: None)
        return {each.name: each.title for each in results if not each.ok}

    async def _is_a_starters(self, name: str) -> bool:
        """Tell whether a check is as a starter ships it, and so proves no wish of the creator's."""
        checks = await self._checks_at(self._good.checkpoint)
        file = name + checks.suffix
        shipped = (each / "checks" / file for each in resource("starters").iterdir())
        return any(e.is_file() and e.read_text("utf-8") == checks.files.get(file) for e in shipped)

    async def _checks_at(self, checkpoint: str) -> CheckSet:
        if checkpoint not in self._saved:
            self._saved[checkpoint] = await checks_of_checkpoint(self._workspace, checkpoint)
        return self._saved[checkpoint]
