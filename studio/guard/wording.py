"""The text of the guard's cards for the creator, and of its notes for the model."""

import unicodedata
from collections.abc import Sequence

from msgspec.structs import replace

from studio.base.records.questions import Option, Question
from studio.guard.answers import AccessRequest

_MAX_REASON = 300
_NO = Option("no", "No")
_ONCE = (Option("once", "Allow once"), _NO)
_LASTING = (_ONCE[0], Option("chat", "For this chat"), Option("game", "Always for this game"), _NO)
FOR_THIS_TURN = Option("once", "For this turn")
_NEEDS = {
    "site": ("Let the agent reach this site?", "It could download from it, and send files to it."),
    "read": ("Let the agent read this?", "What it reads there can be sent to your model."),
    "write": (
        "Let the agent change this?",
        "It is saved first, so you can go back in Changes. What cannot be saved stays read-only.",
    ),
}

BUILD_IT = "Build it"
AFTER_A_BLOCK = {
    "on-request": "If the game really needs that, call run_command with it in `sites`, `read` or "
    "`write` and with a `reason`, and the creator is asked. For packages use install_packages.",
    "on-failure": "The studio offers the creator what may be opened, when a step fails. Do not try "
    "to get round a block.",
    "never": "Nothing can be opened in this chat. Do without it.",
}
NOBODY = "That needs the creator's approval, and nobody is here to give it. Do without it."
NO_ASKING = "That needs the creator's approval, and this chat asks for none. Do without it."
NOT_EACH_TIME = (
    "One of the creator's rules says to ask each time, and only the built-in agent can. "
    "Do without it, and tell the creator."
)


def refused(what: str) -> str:
    return f"The creator said no to {what}. Do without it, and do not ask again."


def cannot_open(need: AccessRequest) -> str:
    why = "" if need.kind == "site" else ": it is missing, private, protected, or too large to save"
    return f"{need.target[:200]} cannot be opened{why}. Do without it."


def need_question(
    need: AccessRequest, reason: str, *, every_time: bool, is_retry: bool
) -> Question:
    title, detail = _NEEDS[need.kind]
    if every_time:
        detail = "One of your rules says to ask each time."
    if is_retry:
        detail += " If you allow it, the step that failed is run again."
    options = _ONCE if every_time else _LASTING
    return Question(need.kind, title, detail, options, need.target, reason=_brief(reason))


def for_a_whole_turn(question: Question) -> Question:
    """Reword a card for an external agent, for which nothing opens for one call alone."""
    if question.kind == "site":
        return replace(question, options=(FOR_THIS_TURN, *_LASTING[1:]))
    detail = f"{question.detail} It opens from your next message."
    return replace(question, detail=detail, options=_LASTING[1:])


def command_question(command: str, why: str, reason: str) -> Question:
    detail = f"{why} It stays in the sandbox."
    title = "Run this command?"
    return Question("command", title, detail, _ONCE, shown=visible(command), reason=_brief(reason))


def server_question(tool: str, arguments: str) -> Question:
    detail = (
        "In this chat the agent asks before each change. A rewind cannot undo what a server does."
    )
    shown = visible(f"{tool}\n\n{arguments}")
    return Question("command", "Use this MCP tool?", detail, _ONCE, shown=shown)


def change_question(path: str, preview: str) -> Question:
    detail = "In this chat the agent asks before each change."
    shown = visible(f"{path}\n\n{preview}")
    return Question("change", "Change this file?", detail, _ONCE, shown=shown)


def pictures_question(service: str, cost: str, prompt: str) -> Question:
    return Question(
        "pictures",
        "Let the agent pay for pictures?",
        f"{cost} They count towards this chat’s spending cap. The service is sent the agent’s "
        "words, and pictures of the game to match.",
        (Option("chat", "For this chat"), _ONCE[0], _NO),
        target=service,
        reason=_brief(prompt),
    )


def outside_question(command: str, reason: str) -> Question:
    return Question(
        "outside",
        "Run this outside the sandbox?",
        "It can read, change and send anything that you can, and so can every file of the game "
        "that it runs. Allow it only if you understand it.",
        (Option("no", "Keep it inside"), Option("once", "Run it outside, once")),
        shown=visible(command),
        reason=_brief(reason),
    )


def choice_question(question: str, choices: Sequence[str]) -> Question:
    """Make the card for the agent's own question.

    Its title is the studio's, so that the agent cannot pass its question off as an approval.
    """
    options = (Option("once", "Answer"), Option("no", "You choose"))
    listed = tuple(dict.fromkeys(map(_brief, choices)))
    return Question("choice", "The agent asks", visible(question), options, choices=listed)


def plan_question(titles: Sequence[str]) -> Question:
    """Make the card on which the creator approves a plan, or says what to change in it."""
    listed = "\n".join(f"• {visible(title)}" for title in titles)
    options = (Option("once", "Answer"), Option("no", "Not now"))
    detail = f"{listed}\n\nYou can change it in the Plan tab first."
    return Question("choice", "Build this plan?", detail, options, choices=(BUILD_IT,))


def visible(text: str) -> str:
    """Spell out each character that could hide or reorder a part of the text."""

    def shown(mark: str) -> str:
        hides = mark not in "\n\t " and unicodedata.category(mark)[0] in "CZ"
        return mark.encode("unicode_escape").decode() if hides else mark

    return text if text.isprintable() and text.isascii() else "".join(map(shown, text))


def _brief(reason: str) -> str:
    return visible(" ".join(reason.split())[:_MAX_REASON])
