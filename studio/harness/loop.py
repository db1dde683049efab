"""One turn: ask the model, run its calls, and go on until it is done or getting nowhere."""

from collections.abc import Callable
from typing import Any, Literal

from .claims import claims_work
from .loop_detection import Repeats, printed_code
from .printed_calls import Tools, has_printed_call

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]
Stuck = Literal["printed_code", "silent", "cut_off", "no_work"]
Outcome = Literal["done", "unchanged", "refused", "step_limit", "repeating"] | Stuck

_NUDGES = 2  # For each kind of problem in one turn.
_WARN_AT_REPEAT, _STOP_AT_REPEAT = 3, 5

_ADVICE: dict[Stuck | Literal["repeating"], str] = {
    "printed_code": (
        "You wrote code or a tool call as text. That changes nothing in the game, and the creator "
        "cannot use it. Call the write_file or edit_file tool now, or the tool that you meant, as "
        "a real tool call. If the creator only asked for an explanation, say so in one sentence, "
        "without code."
    ),
    "no_work": (
        "Nothing in the game has changed since the last message: only a tool call changes it. If "
        "there is work to do, call the write_file or edit_file tool now. Otherwise answer again, "
        "and say plainly that you changed nothing just now."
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

    def __init__(self, ask: Ask, tools: Tools, max_steps: int) -> None:
        self._ask, self._tools, self._max_steps = ask, tools, max_steps
        self._repeats = Repeats()
        self._nudges: list[Stuck] = []
        self._changed_files = False

    def run(self) -> Outcome:
        for _ in range(self._max_steps):
            reply = self._ask("model.complete", {})
            if reply["steered"]:
                self._repeats, self._nudges = Repeats(), []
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
            self._changed_files |= result["changed"]
            most = max(most, self._repeats.note(call["name"], call["arguments"], result["ok"]))
            if most >= _STOP_AT_REPEAT:
                return "repeating"
        if most == _WARN_AT_REPEAT:
            self._nudge("repeating")
        return None

    def _judge(self, reply: dict[str, Any]) -> Outcome | None:
        """Decide how a reply with no calls ends the turn, or nudge the model and return None."""
        problem: Stuck
        if reply["stop"] == "refusal":
            return "refused"
        text, changed = reply["text"], self._changed_files
        if has_printed_call(text, self._tools) or printed_code(text, changed_files=changed):
            problem = "printed_code"
        elif reply["stop"] == "length":
            problem = "cut_off"
        elif not text.strip():
            problem = "silent"
        elif self._is_unfounded(reply):
            problem = "no_work"
        else:
            was_doubted = {"printed_code", "no_work"}.intersection(self._nudges)
            return "unchanged" if was_doubted and not changed else "done"
        if self._nudges.count(problem) == _NUDGES:
            return problem
        self._nudges.append(problem)
        self._nudge(problem)
        return None

    def _is_unfounded(self, reply: dict[str, Any]) -> bool:
        """Say whether a reply claims work that was not done.

        Where there is a game, the claim may be about an earlier turn, so it is doubted only once.
        """
        may_be_true = self._changed_files or reply["asked_about_game"] or "no_work" in self._nudges
        return (reply["game_is_empty"] or not may_be_true) and claims_work(reply["text"])

    def _nudge(self, problem: Stuck | Literal["repeating"]) -> None:
        self._ask("model.nudge", {"text": _ADVICE[problem], "unfounded": problem == "no_work"})
