"""One turn: ask the model, run its calls, and go on until it is done or getting nowhere."""

from collections.abc import Callable
from typing import Any, Literal

from .loop_detection import STOP_AT_REPEAT, Repeats
from .printed_calls import Tools
from .reply_judge import Advice, Ending, ReplyJudge

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]
Outcome = Literal["step_limit", "repeating"] | Ending

_WARN_AT_REPEAT = 3
_REPEATING = Advice(
    "You have made the same call several times and it is not getting you further. Try something "
    "else, or tell the creator what is in the way."
)


class AgentLoop:
    """The steps of one turn. `ask` calls the studio, which owns the model and the tools."""

    def __init__(self, ask: Ask, tools: Tools, max_steps: int) -> None:
        self._ask, self._max_steps = ask, max_steps
        self._repeats = Repeats()
        self._replies = ReplyJudge(tools, "the write_file or edit_file tool")

    def run(self) -> Outcome:
        for _ in range(self._max_steps):
            reply = self._ask("model.complete", {})
            if reply["steered"]:
                self._repeats, self._replies.nudges = Repeats(), []
            if reply["calls"] and reply["stop"] != "refusal":
                if outcome := self._run_calls(reply["calls"]):
                    return outcome
            elif (outcome := self._judge(reply)) and not self._ask("turn.listen", {})["steered"]:
                return outcome
        return "step_limit"

    def _run_calls(self, calls: list[dict[str, str]]) -> Outcome | None:
        """Run a reply's tool calls. Returns an outcome only if the turn must end."""
        most = 0
        for index, call in enumerate(calls):
            result = self._ask("tool.call", {"index": index})
            self._replies.changed_files |= result["changed"]
            most = max(most, self._repeats.note(call["name"], call["arguments"], result["ok"]))
            if most >= STOP_AT_REPEAT:
                return "repeating"
        if most == _WARN_AT_REPEAT:
            self._ask("model.nudge", _REPEATING._asdict())
        return None

    def _judge(self, reply: dict[str, Any]) -> Outcome | None:
        """Decide how a reply with no calls ends the turn, or nudge the model and return None."""
        if not isinstance(verdict := self._replies.judge(reply), Advice):
            return verdict
        self._ask("model.nudge", verdict._asdict())
        return None
