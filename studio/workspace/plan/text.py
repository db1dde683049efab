"""A plan in words, for the agent and for a terminal."""

from collections.abc import Sequence

from studio.base.records.plan import FeatureState

_NOT_RUN = "A check of that name exists, and has yet to prove it on these files."


def describe_plan(features: Sequence[FeatureState]) -> str:
    return "\n".join(map(_line, features)) or "The game has no plan."


def _line(feature: FeatureState) -> str:
    if feature.struck:
        return f"- [struck out by the creator: leave it out of the game] {feature.title}"
    about = [f"check: {feature.check}"] * bool(feature.check)
    about += ["the creator’s own"] * feature.by_creator
    line = f"- [{feature.status}] {feature.title}" + f" ({'; '.join(about)})" * bool(about)
    note = feature.note or _NOT_RUN * (feature.status == "unchecked")
    return f"{line} {note * (feature.status != 'seen')}".rstrip()
