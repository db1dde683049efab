"""What the Console holds: its lines, a command's output on its way there, and how that ended."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from studio.base.text import clip, whole_text, without_escapes
from studio.chat.console.user_commands import TIME_LIMIT, CommandOutcome

MAX_ENTRIES = 2000
MAX_UNREAD = 64 * 1024  # Characters of one stream between two looks. A flood keeps only its end.
MAX_LINES_AT_ONCE = 1000

Kind = Literal["log", "warning", "error", "output", "command", "note", "blocked", "failure"]


@dataclass(slots=True)
class ConsoleEntry:
    serial: int
    kind: Kind
    text: str
    times: int

    def __str__(self) -> str:
        return self.text if self.times == 1 else f"{self.text}  ×{self.times:,}"


class Lines:
    """The last `MAX_ENTRIES` lines. A line that repeats the one before it is only counted."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._entries: deque[ConsoleEntry] = deque(maxlen=MAX_ENTRIES)
        self._serials = itertools.count(1)

    def add(self, kind: Kind, text: str, times: int = 1) -> None:
        text = whole_text(clip(self._mask(without_escapes(text)))).rstrip()
        last = self._entries[-1] if self._entries else None
        if last and (last.kind, last.text) == (kind, text):
            last.times += times if text else 0
        else:
            self._entries.append(ConsoleEntry(next(self._serials), kind, text, times))

    def clear(self) -> list[ConsoleEntry]:
        """Drop every line, and return them for `bring_back`."""
        dropped = list(self._entries)
        self._entries.clear()
        return dropped

    def bring_back(self, dropped: list[ConsoleEntry]) -> None:
        self._entries = deque([*dropped, *self._entries], maxlen=MAX_ENTRIES)

    def forget_game(self) -> None:
        """Drop what the game logged before it was started again. The output of programs stays."""
        kept = (each for each in self._entries if each.kind not in ("log", "warning", "error"))
        self._entries = deque(kept, maxlen=MAX_ENTRIES)

    def matching(self, words: str, problems_only: bool, since: int = 0) -> list[ConsoleEntry]:
        """List the entries that pass the filter, from the one with the serial `since` on."""
        wanted = words.strip().casefold()
        newer = itertools.takewhile(lambda each: each.serial >= since, reversed(self._entries))
        return [
            each
            for each in newer
            if not problems_only or each.kind in ("warning", "error", "blocked", "failure")
            if not wanted or wanted in each.text.casefold()
        ][::-1]


class OutputBuffer:
    """A cheap buffer for a command's output, until that is taken as whole lines."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._left_out = 0

    def feed(self, stream: str, text: str) -> None:
        text = self._texts.get(stream, "") + text
        if len(text) > MAX_UNREAD:
            # At a line's end if there is one, so that no secret is cut in two.
            start = text.find("\n", len(text) - MAX_UNREAD) + 1
            self._left_out += text.count("\n", 0, start)
            text = text[start:] if start else f"{text[: MAX_UNREAD // 2]}…"
        self._texts[stream] = text

    def take(self, *, to_the_end: bool = False) -> Iterator[tuple[Kind, str]]:
        lines: list[str] = []
        for stream, text in self._texts.items():
            *whole, rest = text.split("\n")
            lines += [*whole, rest] if to_the_end and rest else whole
            self._texts[stream] = "" if to_the_end else rest
        left_out, self._left_out = self._left_out + max(len(lines) - MAX_LINES_AT_ONCE, 0), 0
        if left_out:
            yield "note", f"… {left_out:,} lines left out …"
        for line in lines[-MAX_LINES_AT_ONCE:]:
            if line.count("\ufffd") > len(line) // 4:
                yield "note", "… not text …"  # Finding fonts for such noise stalls the window.
            else:
                yield "output", line.rstrip("\r").rpartition("\r")[2]  # As a progress bar ends.


def closing_lines(outcome: CommandOutcome) -> Iterator[tuple[Kind, str]]:
    """Yield the lines that say how a command ended."""
    for violation in outcome.violations:
        yield "blocked", f"The sandbox stepped in. {violation.detail}"
    if outcome.result is None:
        yield "note", "Stopped."
    elif outcome.result.timed_out:
        yield "failure", f"Stopped after {TIME_LIMIT // 60} minutes, the longest a command may run."
    elif outcome.result.exit_code:
        yield "failure", f"Failed, with exit status {outcome.result.exit_code}."
    else:
        yield "note", "Done, with exit status 0."
    if outcome.checkpoint:
        yield "note", "Files changed, so a checkpoint was saved. You can go back in Changes."
