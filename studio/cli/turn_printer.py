"""Prints a turn as it happens."""

import sys
import time
from collections.abc import Iterator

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
_NO_ANSWER = "Nobody answered, so that is taken as “not now”."
_NOWHERE_TO_ASK = "That needs your approval, and there is no terminal to ask in."


def print_json(event: events.Event | Activity) -> None:
    if not isinstance(event, Activity):
        write_out(msgspec.json.encode(event) + b"\n")


class TurnPrinter:
    """Prints the reply on standard output, and the steps on standard error."""

    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, event: events.Event | Activity) -> None:
        if isinstance(event, events.TextDelta):
            _write(event.text)
            self._mid_line = not event.text.endswith("\n")
            return
        if self._mid_line and not isinstance(event, Activity):
            write_out(b"\n")
            self._mid_line = False
        if isinstance(event, events.Reviewed):
            _write(f"{review_in_words(event)}\n")
        for line in _steps(event):
            print(without_controls(line), file=sys.stderr)
        for remark in _remarks(event):
            complain(remark)


def _write(text: str) -> None:
    write_out(without_controls(text).encode(sys.stdout.encoding, "replace"))


def _steps(event: events.Event | Activity) -> Iterator[str]:
    """Yield the lines that tell what was done."""
    match event:
        case events.ToolCall():
            yield f"· {describe_call(event).doing}"
        case events.ToolResult(status="error"):
            yield f"  failed: {event.text.splitlines()[-1][:200]}" if event.text else "  failed"
        case events.RoundStarted():
            yield f"· Round {event.round}"
        case events.RunSummary():
            yield summary_in_words(event)
        case events.Installed():
            yield f"· {event.text}"
        case events.Playtested():
            yield f"· Play-test: {describe_briefly(event.report, (*event.new, *event.older))}"
            yield from (f"· {line}" for line in describe_for_creator(event.checks))


def _remarks(event: events.Event | Activity) -> Iterator[str]:
    """Yield what the studio has to say about an event."""
    match event:
        case events.Retried():
            yield _why_again(event)
        case events.Nudged(reason="unfounded"):
            yield "The model said that, but had changed nothing. It is asked again."
        case events.Notice():
            yield event.text
            if event.better_checkpoint:
                yield f"Checkpoint {event.better_checkpoint} is the best reviewed round."
        case events.RoundSetAside():
            kept = f"Checkpoint {event.checkpoint} holds it."
            yield f"Round {event.round} was set aside. {event.why} {kept}"
        case events.RunSummary(ending="canceled" | "failed"):
            yield "`studio continue` picks it up."
        case events.ApprovalAnswered(by="nobody"):
            yield _NO_ANSWER if has_terminal() else _NOWHERE_TO_ASK
        case events.ApprovalRequested() if not has_terminal():
            yield describe_question(event.question)
        case events.Reviewed() if event.better_checkpoint:
            yield f"That looks worse. Checkpoint {event.better_checkpoint} was better."
        case events.TurnFinished(error=events.Failure(link=link)) if link:
            yield f"The page for this: {link}"
        case events.TurnFinished(status="canceled"):
            yield "Stopped. What was finished is kept."


def _why_again(retry: events.Retried) -> str:
    if not retry.reason:
        return "The text above is not part of the reply."
    if retry.seconds < _LONG_WAIT_SECONDS:
        return f"{retry.reason} Trying again in {retry.seconds:.0f} s."
    again = time.strftime("%a %H:%M", time.localtime(retry.time + retry.seconds))
    return f"{retry.reason} Going on in {time_in_words(retry.seconds)}, at {again}."
