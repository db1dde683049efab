"""Compares a game's checks with those of the checkpoint at which the agent's work began.

The earlier checks are kept here, out of the agent's reach. So an edited or removed check is always
noticed, and its earlier version is run too.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.records.checks import ChangedCheck, CheckResult, TurnChecks
from studio.base.temp_files import temporary_directory
from studio.workspace.checks.files import CheckSet
from studio.workspace.checks.running import (
    CheckRequest,
    OnStart,
    checks_of,
    checks_of_checkpoint,
    passing_on_checkpoint,
    run_on_game,
    try_plans_checks,
)
from studio.workspace.workspace import Workspace

_NO_INPUT = "it gives no input, so it says nothing of the controls"
_WITHOUT_INPUT = "it also passes when none of its input is given"
_ON_CHECKPOINT = "it also passes on the game as it was before this turn"


class Compared(NamedTuple):
    checks: TurnChecks
    new_failures: tuple[CheckResult, ...]
    """The failing checks, but for those that failed before the turn too."""
    doubts: Mapping[str, str]
    """For each new or edited check that passes too easily, why. Each is given once."""


class CheckComparison:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._checkpoint_id = ""
        self._earlier = CheckSet({}, "")
        self._passed_before: dict[str, bool] = {}
        self._doubted: list[Mapping[str, str]] = []

    async def begin(
        self, checkpoint_id: str, *, is_present: bool, known: Sequence[CheckResult]
    ) -> None:
        """Take a checkpoint as the one to compare with. `known` are results on its files."""
        self._checkpoint_id, self._doubted = checkpoint_id, []
        self._passed_before = {each.name: each.ok for each in known}
        try:
            self._earlier = await (
                checks_of(self._workspace)
                if is_present
                else checks_of_checkpoint(self._workspace, checkpoint_id)
            )
        except StudioError as error:
            if error.code != "bad_checks":
                raise
            self._earlier = CheckSet({}, "")  # The agent must be able to mend that.

    async def run(self, names: Sequence[str], pictures: Path, on_start: OnStart) -> Compared:
        """Run these checks, or with none all, and the earlier versions of those that changed."""
        now, earlier = await checks_of(self._workspace), self._earlier
        picked = now.pick(names)
        same = {n for n in now.names if n in earlier.names and self._is_same(n, now)}
        changed = [n for n in earlier.names if n not in same and (n in picked or not names)]
        wanted = [
            *(CheckRequest(now, n) for n in picked),
            *(CheckRequest(earlier, n) for n in changed),
        ]
        found = await run_on_game(self._workspace, wanted, pictures, on_start)
        results, of_earlier = found[: len(picked)], found[len(picked) :]
        failed = [each for each in results if not each.ok]
        passed_before = await self._which_passed([each.name for each in failed])
        checks = TurnChecks(
            tuple(results),
            tuple(each.name for each in failed if each.name in passed_before),
            tuple(ChangedCheck(r.name, r.title, r.name not in now.names, r.ok) for r in of_earlier),
        )
        new = tuple(r for r in failed if r.name in passed_before or r.name not in same)
        fresh = [each for each in results if each.ok and each.name not in same]
        doubts = await self._doubt(now, fresh, on_start)
        await try_plans_checks(self._workspace, on_start)
        return Compared(checks, new, doubts)

    def _is_same(self, name: str, now: CheckSet) -> bool:
        return now.source_of(name) == self._earlier.source_of(name)

    async def _which_passed(self, names: Sequence[str]) -> set[str]:
        """Find which of these checks passed on the checkpoint, each as it was then."""
        unknown = [n for n in names if n in self._earlier.names and n not in self._passed_before]
        passing = await self._on_checkpoint([CheckRequest(self._earlier, name) for name in unknown])
        self._passed_before |= zip(unknown, passing, strict=True)
        return {name for name in names if self._passed_before.get(name)}

    async def _on_checkpoint(self, wanted: Sequence[CheckRequest]) -> list[bool]:
        if not wanted:
            return []
        return await passing_on_checkpoint(self._workspace, self._checkpoint_id, wanted)

    async def _doubt(
        self, now: CheckSet, results: Sequence[CheckResult], on_start: OnStart
    ) -> dict[str, str]:
        results = [each for each in results if now.source_of(each.name) not in self._doubted]
        reasons = {each.name: [] if each.gave_input else [_NO_INPUT] for each in results}
        deaf = [
            CheckRequest(now, each.name, without_input=True) for each in results if each.gave_input
        ]
        with temporary_directory() as pictures:
            for result in await run_on_game(self._workspace, deaf, pictures, on_start):
                reasons[result.name] += [_WITHOUT_INPUT] * result.ok
        # An edited check that still passes on the checkpoint is as it should be.
        new = [CheckRequest(now, name) for name in reasons if name not in self._earlier.names]
        for wanted, passes in zip(new, await self._on_checkpoint(new), strict=True):
            reasons[wanted.name] += [_ON_CHECKPOINT] * passes
        self._doubted += map(now.source_of, reasons)
        return {name: ", and ".join(found) for name, found in reasons.items() if found}
