"""The stored form of a plan, and how the agent's list is merged into it. No I/O.

Invariant: the agent cannot drop or reword what the creator added or reworded, bring back what they
struck out, or undo their order.
"""

import secrets
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.plan import MAX_FEATURES, MAX_TITLE
from studio.base.text import one_line, whole_text


class Sighting(Struct, frozen=True):
    """The last time that somebody saw a feature work, or fail."""

    by: Literal["creator", "tester"]
    works: bool
    content: str = ""
    """The digest of the files that the tester played."""
    note: str = ""


class Feature(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    check: str = ""
    by_creator: bool = False
    struck: bool = False
    first_title: str = ""
    """What it was called before the creator reworded it."""
    sighting: Sighting | None = None

    def is_called(self, title: str) -> bool:
        return _key(title) in (_key(self.title), _key(self.first_title or self.title))


class Plan(Struct, frozen=True, omit_defaults=True):
    features: tuple[Feature, ...] = ()
    ask_first: bool = False
    """Whether the creator approves new features before they are built."""
    proposed: tuple[str, ...] = ()
    """The ids of the features that wait for that."""
    is_ordered: bool = False
    """Whether the creator has put the features in order."""
    news: tuple[str, ...] = ()
    """The creator's edits that the agent has yet to be told of."""


class MergedPlan(NamedTuple):
    plan: Plan
    dropped: list[Feature]
    kept: list[Feature]
    """The creator's features that the agent left out."""
    refused: list[Feature]
    """The struck features that the agent listed."""


def new_feature(title: str, check: str = "", *, by_creator: bool = False) -> Feature:
    return Feature(secrets.token_hex(4), clean_title(title), check, by_creator)


def clean_title(text: str) -> str:
    """Put a title on one line. Raises StudioError if it is empty or too long."""
    title = " ".join(one_line(whole_text(text)).replace("\ufeff", "").split())
    if not 0 < len(title) <= MAX_TITLE:
        message = f"A feature is described in 1 to {MAX_TITLE} characters."
        raise StudioError(message, "Say it in one short sentence.", code="bad_plan")
    return title


def check_size(features: Sequence[Feature]) -> None:
    if sum(not each.struck for each in features) > MAX_FEATURES:
        message = f"A plan holds up to {MAX_FEATURES} features."
        raise StudioError(message, "Merge some, or strike some out.", code="bad_plan")


def merge(plan: Plan, listed: Sequence[Feature]) -> MergedPlan:
    """Replace the plan's features with those that the agent has listed, as far as it may."""
    listed = list({_key(each.title): each for each in listed}.values())
    unmatched, matches = list(plan.features), dict[str, Feature]()
    for by_title in (True, False):
        for new in (each for each in listed if each.id not in matches):
            for old in unmatched:
                if old.is_called(new.title) if by_title else new.check and new.check == old.check:
                    matches[new.id] = old
                    unmatched.remove(old)
                    break
    # A feature that was reworded may be listed under both of its titles.
    listed = [
        new
        for new in listed
        if new.id in matches or not any(old.is_called(new.title) for old in matches.values())
    ]
    features = [_updated(matches[new.id], new) if new.id in matches else new for new in listed]
    staying = [each for each in unmatched if each.by_creator or each.struck]
    for each in staying:
        features.insert(plan.features.index(each), each)
    if plan.is_ordered:
        places = {each.id: place for place, each in enumerate(plan.features)}
        features.sort(key=lambda each: places.get(each.id, len(places)))
    check_size(features)
    added = [each.id for each in listed if each.id not in matches]
    waiting = {*plan.proposed, *added} if plan.ask_first else set()
    proposed = tuple(each.id for each in features if each.id in waiting and not each.struck)
    return MergedPlan(
        replace(plan, features=tuple(features), proposed=proposed),
        dropped=[each for each in unmatched if each not in staying],
        kept=[each for each in staying if not each.struck],
        refused=[each for each in matches.values() if each.struck],
    )


def rewound(present: Sequence[Feature], earlier: Sequence[Feature]) -> tuple[Feature, ...]:
    """Return the `earlier` features, with what the creator has added, reworded or struck since.

    Those are wishes rather than work on the game, so no rewind takes them back.
    """
    features = list(earlier)
    for place, now in enumerate(present):
        same = (at for at, e in enumerate(features) if e.id == now.id or now.is_called(e.title))
        if (at := next(same, None)) is not None:
            then = now if now.by_creator else features[at]
            features[at] = replace(
                then, check=features[at].check, sighting=features[at].sighting, struck=now.struck
            )
        elif now.by_creator or now.struck:
            features.insert(place, replace(now, sighting=None))
    return tuple(features)


def _updated(old: Feature, new: Feature) -> Feature:
    if old.struck:
        return old
    if old.by_creator or old.is_called(new.title):
        return replace(old, check=new.check)
    # What was seen to work may not be what the new title says. A fault outlives a new title.
    fault = old.sighting if old.sighting and not old.sighting.works else None
    return replace(old, title=new.title, sighting=fault)


def _key(title: str) -> str:
    """Reduce a title to what stays when its case, spacing and last full stop change."""
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split()).rstrip(".!。")
