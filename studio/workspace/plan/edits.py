"""The creator's edits of a plan. Each returns the new plan, with a sentence for the agent."""

from collections.abc import Sequence

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.plan import MAX_FEATURES
from studio.workspace.plan.features import (
    Feature,
    Plan,
    Sighting,
    check_size,
    clean_title,
    new_feature,
)

_MAX_NEWS = 20


def add(plan: Plan, title: str) -> Plan:
    """Add a feature at the end. One that is there under that title becomes the creator's."""
    feature = new_feature(title, by_creator=True)
    news = f"added “{feature.title}”"
    for old in plan.features:
        if old.is_called(feature.title):
            return _with(plan, replace(old, by_creator=True, struck=False), news)
    return _edited(plan, [*plan.features, feature], news)


def reword(plan: Plan, id: str, title: str) -> Plan:
    old, title = _find(plan, id), clean_title(title)
    if title == old.title:
        return plan
    if any(each.id != id and each.is_called(title) for each in plan.features):
        raise StudioError(f"The plan already has “{title}”.", code="bad_plan")
    new = replace(old, title=title, by_creator=True, first_title=old.first_title or old.title)
    news = f"reworded “{old.title}” as “{title}”"
    if not old.is_called(title):  # What proved the old words may not prove the new ones.
        fault = old.sighting if old.sighting and not old.sighting.works else None
        new = replace(new, check="", sighting=fault)
        news += f" (name its check {old.check} again once that proves the new words)" * bool(
            old.check
        )
    return _with(plan, new, news)


def put_back(plan: Plan, feature: Feature) -> Plan:
    """Make a feature what it was before it was reworded, with its check and what was seen."""
    return _with(reword(plan, feature.id, feature.title), feature, f"kept “{feature.title}”")


def move(plan: Plan, id: str, place: int) -> Plan:
    """Put a feature at a place, counted from 0 among all features, the struck ones too."""
    feature = _find(plan, id)
    others = [each for each in plan.features if each.id != id]
    others.insert(max(place, 0), feature)
    return _edited(replace(plan, is_ordered=True), others, "changed the order")


def strike(plan: Plan, id: str, struck: bool) -> Plan:
    old = _find(plan, id)
    news = f"{'struck out' if struck else 'brought back'} “{old.title}”"
    return _with(plan, replace(old, struck=struck, by_creator=old.by_creator or not struck), news)


def tick(plan: Plan, id: str, ticked: bool) -> Plan:
    """Record that the creator has seen a feature work, or take back that anybody has."""
    old = _find(plan, id)
    if not ticked and not (old.sighting and old.sighting.works):
        return plan
    news = f"{'saw' if ticked else 'does not see'} “{old.title}” work"
    return _with(plan, replace(old, sighting=Sighting("creator", True) if ticked else None), news)


def ask_first(plan: Plan, wanted: bool) -> Plan:
    return replace(plan, ask_first=wanted, proposed=plan.proposed if wanted else ())


def _find(plan: Plan, id: str) -> Feature:
    for each in plan.features:
        if each.id == id:
            return each
    raise StudioError("That feature is no longer in the plan.", code="no_feature")


def _with(plan: Plan, new: Feature, news: str) -> Plan:
    return _edited(plan, [new if each.id == new.id else each for each in plan.features], news)


def _edited(plan: Plan, features: Sequence[Feature], news: str) -> Plan:
    check_size(features)
    forgotten = [each for each in features if each.struck][:-MAX_FEATURES]
    told = (*(each for each in plan.news if each != news), news)[-_MAX_NEWS:]
    return replace(plan, features=tuple(e for e in features if e not in forgotten), news=told)
