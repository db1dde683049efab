"""The tester's verdict, and what the studio lets stand of it. No I/O.

- A wish is seen or broken only on a picture that the tester took. Any other is not reached, as is a
  feature that it leaves out. One picture shows no more than `MAX_WISHES_A_PICTURE` wishes working.
- The score is held down by the share of wishes that were not reached, and by any that is broken.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from studio.base.records.conversation import Usage
from studio.base.records.events import Reviewed
from studio.base.records.plan import (
    ASPECTS,
    MAX_FEATURES,
    MAX_TITLE,
    Aspect,
    AspectVerdict,
    FeatureState,
    Verdict,
    WishVerdict,
)
from studio.base.text import clip, one_line

MAX_WISHES_A_PICTURE = 3

_UNPLAYED_SCORE = 3  # The most for a game of which no wish was reached.
_BROKEN_SCORE = 5
_PARTLY_JUDGED_SCORE = 8
_MAX_POINTS = 10
_NOTE_CHARACTERS = 300
_NO_PICTURE = "The tester has no picture that shows it."

_PictureNumber = Annotated[int, Meta(description="The number of your picture that shows it.")]


class Shot(NamedTuple):
    """A picture that the tester took. Two that look the same have one path."""

    path: str
    on_phone: bool


class GivenWish(Struct):
    verdict: Verdict
    feature: Annotated[int, Meta(description="Its number in the plan, if it is there.")] = 0
    wish: Annotated[str, Meta(description="In the creator's words, if not in the plan.")] = ""
    picture: _PictureNumber | None = None
    note: Annotated[str, Meta(description="What you did, and what happened.")] = ""


class GivenAspect(Struct):
    aspect: Aspect
    note: str
    picture: _PictureNumber | None = None


class GivenVerdict(Struct):
    """Give your judgement of the game. This ends the test."""

    score: Annotated[int, Meta(ge=1, le=10)]
    summary: Annotated[str, Meta(description="One or two sentences.")]
    wishes: Annotated[list[GivenWish], Meta(max_length=2 * MAX_FEATURES)] = []
    aspects: list[GivenAspect] = []
    blockers: Annotated[list[str], Meta(description="What else must be mended.")] = []
    nits: Annotated[list[str], Meta(description="What would make it better.")] = []


def judge(
    given: GivenVerdict, features: Sequence[FeatureState], shots: Sequence[Shot], usage: Usage
) -> Reviewed:
    """Hold a verdict against the plan and the pictures, which are both numbered from 1."""
    numbered = dict[int | None, Shot](enumerate(shots, 1))
    wishes = _wishes(given.wishes, features, numbered)
    aspects = {
        each.aspect: AspectVerdict(each.aspect, _brief(each.note), shot.path)
        for each in given.aspects
        if (shot := numbered.get(each.picture)) and (shot.on_phone or each.aspect != "phone")
    }
    broken = [each.as_blocker for each in wishes if each.verdict == "broken"]
    reached = sum(each.verdict != "not_reached" for each in wishes)
    score = min(
        given.score,
        _UNPLAYED_SCORE + (10 - _UNPLAYED_SCORE) * reached // max(len(wishes), 1),
        _BROKEN_SCORE if broken else 10,
        _PARTLY_JUDGED_SCORE if len(aspects) < len(ASPECTS) else 10,
    )
    return Reviewed(
        score,
        clip(given.summary),
        tuple(map(clip, [*broken, *given.blockers][:_MAX_POINTS])),
        tuple(map(clip, given.nits[:_MAX_POINTS])),
        usage,
        wishes=tuple(wishes),
        aspects=tuple(aspects[each] for each in ASPECTS if each in aspects),
        claimed_score=given.score if score < given.score else None,
    )


def _wishes(
    given: Sequence[GivenWish], features: Sequence[FeatureState], shots: dict[int | None, Shot]
) -> list[WishVerdict]:
    """List the plan's features in their order, and then the wishes that it lacks."""
    found = {
        e.title.casefold(): WishVerdict(e.title, "not_reached", feature=e.id) for e in features
    }
    titles, uses = dict(enumerate((each.title for each in features), 1)), Counter[str]()
    # A fault goes first, so that a second verdict cannot hide it.
    for each in sorted(given, key=lambda each: each.verdict != "broken"):
        if not (title := titles.get(each.feature) or one_line(each.wish)[:MAX_TITLE]):
            continue
        known = found.setdefault(title.casefold(), WishVerdict(title, "not_reached"))
        if known.verdict != "not_reached":
            continue
        shot, verdict, note, path = shots.get(each.picture), each.verdict, _brief(each.note), ""
        if verdict == "broken" and shot:
            path = shot.path
        elif verdict == "seen" and shot and uses[shot.path] < MAX_WISHES_A_PICTURE:
            uses[path := shot.path] += 1
        elif verdict != "not_reached":
            note = f"{_NO_PICTURE} It says: {note}" if verdict == "broken" and note else _NO_PICTURE
            verdict = "not_reached"
        found[title.casefold()] = WishVerdict(known.wish, verdict, note, path, known.feature)
    return list(found.values())


def _brief(text: str) -> str:
    return one_line(text)[:_NOTE_CHARACTERS]
