"""One turn: ask the model, run its calls, and go on until it is done or getting nowhere."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from .loop_detection import Repeats, printed_code

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]
Stuck = Literal["printed_code", "silent", "cut_off"]
Outcome = Literal["done", "unchanged", "refused", "step_limit", "repeating"] | Stuck

_NUDGES = 2  # For each kind of problem in one turn.
_WARN_AT_REPEAT, _STOP_AT_REPEAT = 3, 5

_ADVICE: dict[Stuck | Literal["repeating"], str] = {
    "printed_code": (
        "You wrote code or a tool call as text. That changes nothing in the game, and the creator "
        "cannot use it. Call the write_file or edit_file tool now. If the creator only asked for "
        "an explanation, say so in one sentence, without code."
    ),
    "silent": "Your reply was empty. Go on with the work, or tell the creator what you did.",
    "cut_off": (
        "Your reply was cut off at the length limit. Go on from there in smaller pieces, with one "
        "short file for each tool call."
    ),
    "repeating": (
        "You have made the same call several times and it is not getting you further. Try "
        "something else, or tell the creator what is in the way."
    ),
}


class AgentLoop:
    """The steps of one turn. `ask` calls the studio, which owns the model and the tools."""

    def __init__(self, ask: Ask, tools: Sequence[str], max_steps: int) -> None:
        self._ask, self._tools, self._max_steps = ask, tools, max_steps
        self._repeats = Repeats()
        self._nudges: list[Stuck] = []
        self._changed_files = False

    def run(self) -> Outcome:
        for _ in range(self._max_steps):
            reply = self._ask("model.complete", {})
            if reply["steered"]:
                self._repeats, self._nudges = Repeats(), []
            if reply["calls"]:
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
            self._changed_files |= result["changed"]
            most = max(most, self._repeats.note(call["name"], call["arguments"], result["ok"]))
            if most >= _STOP_AT_REPEAT:
                return "repeating"
        if most == _WARN_AT_REPEAT:
            self._nudge(_ADVICE["repeating"])
        return None

    def _judge(self, reply: dict[str, Any]) -> Outcome | None:
        """Decide how a reply with no calls ends the turn, or nudge the model and return None."""
        problem: Stuck
        if reply["stop"] == "refusal":
            return "refused"
        if printed_code(reply["text"], self._tools, changed_files=self._changed_files):
            problem = "printed_code"
        elif reply["stop"] == "length":
            problem = "cut_off"
        elif not reply["text"].strip():
            problem = "silent"
        else:
            only_printed = "printed_code" in self._nudges and not self._changed_files
            return "unchanged" if only_printed else "done"
        if self._nudges.count(problem) == _NUDGES:
            return problem
        self._nudges.append(problem)
        self._nudge(_ADVICE[problem])
        return None

    def _nudge(self, text: str) -> None:
        self._ask("model.nudge", {"text": text})
