"""Prints a turn as it happens."""

import sys
import time

import msgspec

from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.improve.budget import time_in_words
from studio.chat.improve.summary import summary_in_words
from studio.chat.tool_call_text import describe_call
from studio.cli.approval_prompt import describe_question, has_terminal
from studio.cli.terminal import complain, without_controls, write_out
from studio.engines.transcript import review_in_words
from studio.runtimes.check_text import describe_for_creator
from studio.runtimes.report_text import describe_briefly

_LONG_WAIT_SECONDS = 120


def print_json(event: events.Event | Activity) -> None:
    if not isinstance(event, Activity):
        write_out(msgspec.json.encode(event) + b"\n")


class TurnPrinter:
    """Prints the reply on standard output, and the steps on standard error."""

    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, event: events.Event | Activity) -> None:
        if isinstance(event, events.TextDelta):
            write_out(without_controls(event.text).encode(sys.stdout.encoding, "replace"))
            self._mid_line = not event.text.endswith("\n")
            return
        if self._mid_line and not isinstance(event, Activity):
            write_out(b"\n")
            self._mid_line = False
        match event:
            case events.ToolCall():
                print(without_controls(f"· {describe_call(event).doing}"), file=sys.stderr)
            case events.ToolResult(status="error"):
                why = f": {event.text.splitlines()[-1][:200]}" if event.text else ""
                print(without_controls(f"  failed{why}"), file=sys.stderr)
            case events.Retried(reason=""):
                complain("The text above is not part of the reply.")
            case events.Nudged(reason="unfounded"):
                complain("The model said that, but had changed nothing. It is asked again.")
            case events.Retried() if event.seconds >= _LONG_WAIT_SECONDS:
                again = time.strftime("%a %H:%M", time.localtime(event.time + event.seconds))
                complain(f"{event.reason} Going on in {time_in_words(event.seconds)}, at {again}.")
            case events.Retried():
                complain(f"{event.reason} Trying again in {event.seconds:.0f} s.")
            case events.Notice():
                complain(event.text)
                if event.better_checkpoint:
                    complain(f"Checkpoint {event.better_checkpoint} is the best reviewed round.")
            case events.RoundStarted():
                print(f"· Round {event.round}", file=sys.stderr)
            case events.RoundSetAside():
                kept = f"Checkpoint {event.checkpoint} holds it."
                complain(f"Round {event.round} was set aside. {event.why} {kept}")
            case events.RunSummary():
                print(without_controls(summary_in_words(event)), file=sys.stderr)
                if event.ending in ("canceled", "failed"):
                    complain("`studio continue` picks it up.")
            case events.ApprovalAnswered(by="nobody") if has_terminal():
                complain("Nobody answered, so that is taken as “not now”.")
            case events.ApprovalAnswered(by="nobody"):
                complain("That needs your approval, and there is no terminal to ask in.")
            case events.ApprovalRequested() if not has_terminal():
                complain(describe_question(event.question))
            case events.Installed():
                print(without_controls(f"· {event.text}"), file=sys.stderr)
            case events.Playtested():
                verdict = describe_briefly(event.report, (*event.new, *event.older))
                for line in (f"Play-test: {verdict}", *describe_for_creator(event.checks)):
                    print(without_controls(f"· {line}"), file=sys.stderr)
            case events.Reviewed():
                write_out(
                    f"{without_controls(review_in_words(event))}\n".encode(
                        sys.stdout.encoding, "replace"
                    )
                )
                if event.better_checkpoint:
                    complain(f"That looks worse. Checkpoint {event.better_checkpoint} was better.")
            case events.TurnFinished(error=events.Failure(link=link)) if link:
                complain(f"The page for this: {link}")
            case events.TurnFinished(status="canceled"):
                complain("Stopped. What was finished is kept.")
