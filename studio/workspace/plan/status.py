"""Works out each feature's status. No status is stored, and nothing else sets one.

A feature is proven only if its check passed on the present files, that check is known to be able to
fail, and the tester has not found the feature broken.
"""

import asyncio

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.plan import FeatureState
from studio.runtimes.detect import checkpoints_of
from studio.workspace.checks.evidence import CheckHistory, Evidence, digest_of, read_evidence
from studio.workspace.checks.files import CheckSet
from studio.workspace.checks.running import checks_of
from studio.workspace.plan.features import Feature
from studio.workspace.plan.store import PlanStore
from studio.workspace.workspace import Workspace

_SEEN_BY = {"creator": "You saw it work.", "tester": "The tester saw it work."}
_WEAK = {
    True: "Its check also passes with no key or click, so it proves nothing.",
    False: "Its check passes whatever the game does, so it proves nothing.",
}


async def read_plan(workspace: Workspace, *, with_struck: bool = False) -> list[FeatureState]:
    """List the plan's features, each with its status on the files as they are now."""
    game = workspace.game
    plan = await asyncio.to_thread(PlanStore(game).read)
    if not (features := [each for each in plan.features if with_struck or not each.struck]):
        return []
    try:
        checks = await checks_of(workspace)
    except StudioError as error:
        if error.code != "bad_checks":
            raise
        checks = CheckSet({}, "")
    content = await asyncio.to_thread(checkpoints_of(game).present_content)
    evidence = await asyncio.to_thread(read_evidence, game.id)
    return [_state_of(each, checks, content, evidence) for each in features]


def _state_of(feature: Feature, checks: CheckSet, content: str, evidence: Evidence) -> FeatureState:
    state = FeatureState(
        feature.id,
        feature.title,
        feature.check or None,
        "todo",
        by_creator=feature.by_creator,
        struck=feature.struck,
    )
    if feature.check in checks.names:
        state = _by_check(state, digest_of(checks, feature.check), content, evidence)
    if (sighting := feature.sighting) is None:
        return state
    if sighting.works:
        is_by_eye = state.status == "todo"
        return replace(state, status="seen", note=_SEEN_BY[sighting.by]) if is_by_eye else state
    if feature.check and feature.check not in checks.names:
        return state  # It has not been built yet, which the tester cannot tell from broken.
    state = replace(state, is_disputed=True)
    if sighting.content == content:
        return replace(state, status="broken", note=f"The tester found it broken. {sighting.note}")
    if state.status == "broken":
        return state
    note = f"The tester found it broken earlier, and nobody has seen it work since. {sighting.note}"
    return replace(state, status="unchecked", note=note)


def _by_check(state: FeatureState, digest: str, content: str, evidence: Evidence) -> FeatureState:
    runs = evidence.runs.get(content, CheckHistory())
    outcome = runs.outcomes.get(digest)
    if outcome and not outcome.ok:
        return replace(state, status="broken", note=outcome.message)
    if outcome and digest in runs.weak:
        return replace(state, is_weak=True, note=_WEAK[outcome.gave_input])
    if outcome and digest in evidence.strong:
        return replace(state, status="proven")
    return replace(state, status="unchecked")
