"""Tells thinking from the reply, where a server streams both as text. No I/O.

A server does so when it has no parser for a model's tags. A tag opens thinking only at the start of
a line and outside a code block, so a reply can still speak of one.
"""

import re

_OPENERS = (
    *("<think>", "<thinking>", "<thought>", "<reasoning>", "<seed:think>", "[THINK]", "◁think▷"),
    *("<|channel>thought", "<|channel|>analysis<|message|>", "<|begin_of_thought|>"),
)
_CLOSERS = (
    *("</think>", "</thinking>", "</thought>", "</reasoning>", "</seed:think>", "[/THINK]"),
    *("◁/think▷", "<channel|>", "<|channel|>final<|message|>", "<|end_of_thought|>"),
)
_CLOSER = re.compile("|".join(map(re.escape, _CLOSERS)))
_LONE_CLOSER = re.compile(r"""(?<![`"'])</think>(?![`"'])\s*""")
_LONGEST = max(map(len, _OPENERS + _CLOSERS))


class ThinkingFilter:
    """Takes a reply's text piece by piece, and gives back what is not thinking.

    Some chat templates write the opening tag themselves, so that only the closing one arrives. The
    caller says so with `starts_open` if it knows, and otherwise learns it from `began_unmarked`.
    """

    def __init__(self, *, starts_open: bool = False) -> None:
        self.text = ""
        """The reply so far. It only grows, except at the moment when `began_unmarked` is set."""
        self.thought_characters = 0
        self.began_unmarked = False
        self._is_thinking = self._is_presumed = starts_open
        self._has_thought = self._is_in_code = False
        self._held = self._line = self._presumed = ""

    def feed(self, piece: str) -> None:
        self._held += piece
        while self._held and (self._read_thought() if self._is_thinking else self._read_line()):
            pass

    def finish(self, *, was_cut_off: bool) -> None:
        """Release what was held back. Text that was only presumed to be thinking is the reply."""
        rest, self._held = self._held, ""
        if self._is_presumed and not was_cut_off:
            self.text += self._presumed + rest
        elif not self._is_thinking:
            self.text += rest
            self._end_line(self._line + rest)

    def _read_thought(self) -> bool:
        """Consume thinking, and say whether it has ended."""
        closer = _CLOSER.search(self._held)
        end = closer.end() if closer else max(0, len(self._held) - _LONGEST)
        self._presumed += self._held[:end] if self._is_presumed else ""
        self.thought_characters += end
        self._held = self._held[end:]
        if closer:
            self._is_thinking = self._is_presumed = False
            self._has_thought = True
        return bool(closer)

    def _read_line(self) -> bool:
        """Consume text up to the end of its line, and say whether to go on."""
        if not self._line and not self._is_in_code:
            start = self._held.lstrip()
            if start.startswith(_OPENERS):
                self._held, self._is_thinking = start, True
                return True
            if not self.text and self._has_thought:
                self._held = start
            if any(opener.startswith(start) for opener in _OPENERS):
                return False
        line, newline, self._held = self._held.partition("\n")
        self.text += line + newline
        self._line += line
        if newline:
            self._end_line(self._line)
        return True

    def _end_line(self, line: str) -> None:
        self._line = ""
        self._is_in_code ^= line.lstrip().startswith("```")
        if not self._has_thought and _LONE_CLOSER.search(line) and "<think>" not in self.text:
            thought, self.text = _LONE_CLOSER.split(self.text, maxsplit=1)
            self.thought_characters += len(thought)
            self._is_in_code = False
            self._has_thought = self.began_unmarked = True
