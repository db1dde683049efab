"""Decides whether a reply with no tool call may end a turn, or the model must be nudged. No I/O."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from .claims import claims_work
from .loop_detection import printed_code
from .printed_calls import Tools, has_printed_call

Stuck = Literal["printed_code", "silent", "cut_off", "no_work"]
Ending = Literal["done", "unchanged", "refused"] | Stuck

_NUDGES = 2  # For each kind of problem in one turn.

_ADVICE: dict[Stuck, str] = {
    "printed_code": (
        "You wrote code or a tool call as text. That changes nothing in the game, and the creator "
        "cannot use it. Call {tool} now, or the tool that you meant, as a real tool call. If the "
        "creator only asked for an explanation, say so in one sentence, without code."
    ),
    "no_work": (
        "Nothing in the game has changed since the last message: only a tool call changes it. If "
        "there is work to do, call {tool} now. Otherwise answer again, and say plainly that you "
        "changed nothing just now."
    ),
    "silent": "Your reply was empty. Go on with the work, or tell the creator what you did.",
    "cut_off": (
        "Your reply was cut off at the length limit. Go on from there in smaller pieces, with one "
        "short file for each tool call."
    ),
}


class Advice(NamedTuple):
    text: str
    unfounded: bool = False
    """Whether the reply claimed work that was not done, and so must be hidden."""


class ReplyJudge:
    def __init__(self, tools: Tools, writing_tool: str) -> None:
        """`writing_tool` is how the advice names the model's tool for writing files."""
        self._tools, self._writing_tool = tools, writing_tool
        self.nudges: list[Stuck] = []
        self.changed_files = False

    def judge(self, reply: Mapping[str, Any]) -> Ending | Advice:
        """Judge a reply by its `text` and `stop`, and by `game_is_empty` and `asked_about_game`."""
        problem: Stuck
        if reply["stop"] == "refusal":
            return "refused"
        text, changed = reply["text"], self.changed_files
        if has_printed_call(text, self._tools) or printed_code(text, changed_files=changed):
            problem = "printed_code"
        elif reply["stop"] == "length":
            problem = "cut_off"
        elif not text.strip():
            problem = "silent"
        elif self._is_unfounded(reply):
            problem = "no_work"
        else:
            was_doubted = {"printed_code", "no_work"}.intersection(self.nudges)
            return "unchanged" if was_doubted and not changed else "done"
        if self.nudges.count(problem) == _NUDGES:
            return problem
        self.nudges.append(problem)
        return Advice(_ADVICE[problem].format(tool=self._writing_tool), problem == "no_work")

    def _is_unfounded(self, reply: Mapping[str, Any]) -> bool:
        """Say whether a reply claims work that was not done.

        Where there is a game, the claim may be about an earlier turn, so it is doubted only once.
        """
        may_be_true = self.changed_files or reply["asked_about_game"] or "no_work" in self.nudges
        return (reply["game_is_empty"] or not may_be_true) and claims_work(reply["text"])
