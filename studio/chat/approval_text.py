"""The text of the cards about packages and sites."""

from collections.abc import Sequence

from studio.art.install import ABOUT_NODE, describe_library
from studio.base.records.questions import Option, Question
from studio.runtimes.interface import InstallPlan

_NAMES_SHOWN = 6
_LOCKS = {
    "kept": "",
    "created": "{} will be made, to record the exact versions.",
    "updated": "{}, which records the exact versions, will be changed.",
}


def packages_question(plan: InstallPlan, *, adding: bool) -> Question:
    names = _listed(plan.names) or "ready-made code"
    sentences = (
        f"The agent wants to add {names}." if adding else f"This game needs {names}.",
        f"Packages come from {_listed(plan.registries)}, which opens for this install alone.",
        f"{plan.manager} is fetched too, into the studio’s own folder." * plan.fetches_manager,
        _LOCKS[plan.lock].format(plan.lock_name),
    )
    return Question(
        "packages",
        "Install packages?",
        " ".join(filter(None, sentences)),
        (Option("once", "Install packages"), Option("no", "Not now")),
        extras=plan.other_hosts,
    )


def art_question(registries: Sequence[str]) -> Question:
    """Word the card that offers the art library, and Node.js too if there are no `registries`."""
    source = f"It comes from {_listed(registries)}." if registries else ABOUT_NODE
    return Question(
        "art",
        "Get the art library?",
        f"The agent would like ready-made art for your game. {describe_library()} "
        f"It serves all your games, and needs no account. {source}",
        (Option("once", "Get the library"), Option("no", "Not now")),
    )


def site_question(site: str) -> Question:
    return Question(
        "page_site",
        "Let the game load from this site?",
        "The game asks for something there, such as a library or a font. If you allow it, this "
        "game can load from that site and send to it. The agent’s commands still cannot.",
        (Option("game", "Allow for this game"), Option("no", "Keep blocked")),
        target=site,
    )


def _listed(names: Sequence[str]) -> str:
    shown = list(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        shown.append(f"{len(names) - _NAMES_SHOWN} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
