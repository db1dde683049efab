"""Holds an agent's last reply against its steps, by the built-in agent's rules.

These agents trust their model, and behind the gateway that may be a small one.
"""

from studio.base.records import events
from studio.engines.external.event_writer import EventWriter
from studio.engines.interface import TurnContext
from studio.engines.work_record import WorkRecord
from studio.harness.printed_calls import Tools
from studio.harness.reply_judge import Advice, ReplyJudge

# The tools with which the three agents do their work, and the arguments that each must have.
_OWN_TOOLS: Tools = {
    name: {"arguments": arguments, "required": arguments}
    for name, *arguments in (
        ("Write", "file_path", "content"),
        ("Edit", "file_path", "old_string", "new_string"),
        ("Read", "file_path"),
        ("Bash", "command"),
        ("write", "filePath", "content"),
        ("edit", "filePath", "oldString", "newString"),
        ("read", "filePath"),
        ("bash", "command"),
        ("exec_command", "cmd"),
    )
}


class ReplyCheck:
    def __init__(self, turn: TurnContext, writer: EventWriter) -> None:
        self._turn, self._writer, self._work = turn, writer, WorkRecord(turn)
        self._judge = ReplyJudge(_OWN_TOOLS, "your tool for writing files")

    def nudge(self, *, has_asked_model: bool) -> events.Nudged | None:
        """Judge the last reply, and return a nudge unless it may end the turn.

        Raises StudioError once nudging has not helped.
        """
        for result in self._writer.take_results():
            self._judge.changed_files |= self._work.note(result)
        text, self._writer.last_reply = self._writer.last_reply, ""
        if not (text.strip() or has_asked_model):
            return None
        newest_first = reversed(self._turn.read_history())
        message = next((e.text for e in newest_first if isinstance(e, events.UserMessage)), "")
        reply = {"text": text, "stop": "end", "game_is_empty": self._work.game_is_empty()}
        may_be_earlier = self._work.may_tell_of_earlier_work(message)
        verdict = self._judge.judge(reply | {"asked_about_game": may_be_earlier})
        if not isinstance(verdict, Advice):
            self._work.conclude(verdict, message, text)
            return None
        was_shown = not self._writer.take_held()  # Text that a guardrail still holds is dropped.
        is_hidden = verdict.unfounded and was_shown
        return events.Nudged(verdict.text, "unfounded" if is_hidden else "habit")
