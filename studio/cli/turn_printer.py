"""Prints a turn as it happens."""

import sys

import msgspec

from studio.base import events
from studio.chat.activity import Activity
from studio.chat.tool_call_text import describe_call
from studio.cli.approval_prompt import has_terminal, in_words
from studio.cli.terminal import complain, harmless, write_out
from studio.engines.transcript import review_in_words


def print_json(news: events.Event | Activity) -> None:
    if not isinstance(news, Activity):
        write_out(msgspec.json.encode(news) + b"\n")


class TurnPrinter:
    """Prints the reply on standard output, and the steps on standard error."""

    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, news: events.Event | Activity) -> None:
        if isinstance(news, events.TextDelta):
            write_out(harmless(news.text).encode(sys.stdout.encoding, "replace"))
            self._mid_line = not news.text.endswith("\n")
            return
        if self._mid_line and not isinstance(news, Activity):
            write_out(b"\n")
            self._mid_line = False
        match news:
            case events.ToolCall():
                print(harmless(f"· {describe_call(news).doing}"), file=sys.stderr)
            case events.ToolResult(status="error"):
                why = f": {news.text.splitlines()[-1][:200]}" if news.text else ""
                print(harmless(f"  failed{why}"), file=sys.stderr)
            case events.Retried():
                complain(f"{news.reason} Trying again in {news.seconds:.0f} s.")
            case events.Notice():
                complain(news.text)
                if news.better_checkpoint:
                    complain(f"Checkpoint {news.better_checkpoint} is the best reviewed round.")
            case events.ApprovalAnswered(by="nobody"):
                complain("That needs your approval, and there is no terminal to ask in.")
            case events.ApprovalRequested() if not has_terminal():
                complain(in_words(news.question))
            case events.Installed():
                print(harmless(f"· {news.text}"), file=sys.stderr)
            case events.Playtested():
                verdict = " ".join((*news.new, *news.older)) or "passed"
                print(harmless(f"· Play-test: {verdict}"), file=sys.stderr)
            case events.Reviewed():
                write_out(
                    f"{harmless(review_in_words(news))}\n".encode(sys.stdout.encoding, "replace")
                )
                if news.better_checkpoint:
                    complain(f"That looks worse. Checkpoint {news.better_checkpoint} was better.")
            case events.TurnFinished(status="canceled"):
                complain("Stopped. What was finished is kept.")
