"""What the studio lets stand of a tester's verdict."""

import msgspec
import pytest

from studio.base.records.conversation import Usage
from studio.base.records.plan import FeatureState
from studio.chat.tester.verdict import GivenVerdict, Shot, judge

PLAN = [FeatureState(str(n), f"Feature {n}", None, "todo") for n in range(1, 5)]
SHOTS = [Shot("a.png", False), Shot("a.png", False), Shot("b.png", True)]
ASPECTS = [{"aspect": a, "note": "Fine.", "picture": 3} for a in ("phone", "looks", "difficulty")]


def judged(*wishes, aspects=ASPECTS, plan=PLAN):
    fields = [{"feature": n, "verdict": verdict, "picture": at} for n, verdict, at in wishes]
    given = {"score": 10, "summary": "", "wishes": fields, "aspects": aspects}
    return judge(msgspec.convert(given, GivenVerdict), plan, SHOTS, Usage())


@pytest.mark.parametrize(
    ("pictures", "reached", "score"),
    [
        ((1, 1, 1, 3), 4, 10),
        ((1, 1, 2, 2), 3, 8),  # The same screen, taken twice.
        ((1, 3), 2, 6),
        ((None, 0, -1, 4), 0, 3),
    ],
)
def test_only_what_a_real_picture_shows_earns_a_score(pictures, reached, score):
    review = judged(*((n, "seen", picture) for n, picture in enumerate(pictures, 1)))
    verdicts = [each.verdict for each in review.wishes]
    assert verdicts == ["seen"] * reached + ["not_reached"] * (4 - reached)
    assert (review.score, review.claimed_score) == (score, None if score == 10 else 10)


def test_a_broken_wish_is_a_blocker_even_if_it_is_also_called_seen():
    review = judged((1, "seen", 1), (1, "broken", 3), plan=PLAN[:1])
    assert (review.score, review.blockers) == (5, ("Feature 1: It is broken.",))


def test_one_dead_screen_can_show_every_wish_broken():
    assert len(judged(*((n, "broken", 1) for n in range(1, 5))).blockers) == 4


def test_the_phone_is_judged_only_on_a_picture_from_a_phone():
    review = judged((1, "seen", 1), aspects=[a | {"picture": 1} for a in ASPECTS], plan=PLAN[:1])
    assert ([each.aspect for each in review.aspects], review.score) == (["difficulty", "looks"], 8)


def test_a_verdict_without_wishes_earns_the_least():
    assert judged(plan=[]).score == 3
