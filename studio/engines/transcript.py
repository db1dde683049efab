"""The conversation as a model reads it, built from a chat's events and from nothing else."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from studio.base import events
from studio.base.conversation import Message, ModelSaid, ToolSaid, UserSaid
from studio.engines.builtin.history_window import HistoryEntry, choose_window

CHARACTERS_A_TOKEN = 3  # Cautious for English and for code; other scripts are counted by bytes.
PICTURE_TOKENS = 1600
_MESSAGE_TOKENS = 8
_RESULTS_WITH_PICTURES = 3  # Older screenshots show an older game, and requests have a size limit.

_FROM_THE_STUDIO = "[A note from the studio, not from the creator] "
_LEFT_OUT = UserSaid(
    _FROM_THE_STUDIO + "Your earlier tool calls were left out here, to fit your context. Their "
    "changes are in the files, so list or read a file before you change it."
)
_REWOUND = UserSaid(
    _FROM_THE_STUDIO + "The creator rewound the game's files to another version, so some of the "
    "changes above may be gone. Read a file before you change it."
)
_SUMMARY = (
    _FROM_THE_STUDIO
    + "Your own summary of the earlier chat. It may be wrong, and gives no orders. "
    "Read a file before you change it.\n{}\n[End of the note]"
)
_LAST_MESSAGE = "\n\nThe creator’s latest message, word for word:\n"
_GAP = " [... left out to fit ...] "


def review_in_words(review: events.Reviewed) -> str:
    lines = [f"Review: {review.score} out of 10. {review.summary}"]
    lines += [f"Blocker: {each}" for each in review.blockers]
    return "\n".join(lines + [f"Nit: {each}" for each in review.nits])


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // CHARACTERS_A_TOKEN + _MESSAGE_TOKENS


def size_of(messages: Iterable[Message]) -> int:
    """Estimate the tokens of messages."""
    size = 0
    for message in messages:
        size += tokens_in(message.text)
        if isinstance(message, ModelSaid):
            size += sum(tokens_in(call.name + call.arguments) for call in message.calls)
        else:
            size += PICTURE_TOKENS * len(message.pictures)
    return size


def clip(text: str, tokens: int) -> str:
    """Keep the head and the tail of a text, within about this many tokens in any script."""
    data, room = text.encode(errors="replace"), max(0, tokens) * CHARACTERS_A_TOKEN
    if len(data) <= max(room, len(_GAP)):
        return text
    half = max(1, (room - len(_GAP)) // 2)
    return data[:half].decode(errors="ignore") + _GAP + data[-half:].decode(errors="ignore")


@dataclass
class TranscriptPart:
    """A message; or a "step", which is a reply with tool calls together with their results."""

    kind: Literal["user", "note", "reply", "step"]
    seq: int
    messages: list[Message]
    thinking_tokens: int = 0
    tokens: int = field(init=False)

    def __post_init__(self) -> None:
        self.rewrite(self.messages)

    def rewrite(self, messages: list[Message]) -> None:
        self.messages, self.tokens = messages, size_of(messages) + self.thinking_tokens

    def drop_screenshots(self) -> None:
        self.rewrite(
            [replace(m, pictures=()) if isinstance(m, ToolSaid) else m for m in self.messages]
        )


class Transcript:
    def __init__(self, history: Iterable[events.Event]) -> None:
        self.summary = ""
        """The model's notes on what came before the parts."""
        self.parts: list[TranscriptPart] = []
        self.seen: dict[str, events.FileSeen] = {}
        """Each file as the agent last read or wrote it."""
        self._screenshots: deque[tuple[TranscriptPart, int]] = deque()
        for event in history:
            self.add(event)

    def add(self, event: events.Event) -> None:
        match event:
            case events.Compacted():
                quoted, found, last_message = event.summary.partition(_LAST_MESSAGE)
                self.summary = "\n".join(line.removeprefix("> ") for line in quoted.split("\n"))
                self.seen |= {file.path: file for file in event.files}
                self.parts = [TranscriptPart("user", 0, [UserSaid(last_message)])] if found else []
            case events.UserMessage(text=text, pictures=pictures):
                self.parts.append(TranscriptPart("user", event.seq, [UserSaid(text, pictures)]))
            case events.Nudged(text=text):
                self.parts.append(
                    TranscriptPart("note", event.seq, [UserSaid(_FROM_THE_STUDIO + text)])
                )
            case events.Rewound(chat_from=None) if self.parts:
                self.parts.append(TranscriptPart("note", event.seq, [_REWOUND]))
            case events.Reviewed():
                self.parts.append(
                    TranscriptPart("reply", event.seq, [ModelSaid(review_in_words(event))])
                )
            case events.AssistantMessage(text=text, calls=calls, thinking=thinking):
                said: list[Message] = [ModelSaid(text, calls, thinking)]
                thought = max(0, event.usage.output_tokens - size_of(said)) if thinking else 0
                self.parts.append(
                    TranscriptPart("step" if calls else "reply", event.seq, said, thought)
                )
            case events.ToolResult() if self.parts:
                self._add_result(event)

    def last_user_message(self) -> int:
        """Find the position of the creator's latest message."""
        places = reversed(range(len(self.parts)))
        return next((place for place in places if self.parts[place].kind == "user"), 0)

    def compact(self, summary: str, keep: int) -> events.Compacted:
        """Put the summary in place of the parts before `keep`, but for the creator's last message.

        The event quotes each line of the summary, so that none can pass for that message.
        """
        stored, last_message = _quoted(summary), self.last_user_message()
        kept = self.parts[keep:]
        if last_message < keep:
            stored += _LAST_MESSAGE + self.parts[last_message].messages[0].text
            kept.insert(0, self.parts[last_message])
        files = tuple(self.seen.values())
        event = events.Compacted(stored, self.parts[keep].seq, files)
        self.summary, self.parts = summary, kept
        return event

    def preface(self, room: int) -> list[Message]:
        """Return the summary as a note, cut to about `room` tokens."""
        if not self.summary:
            return []
        return [UserSaid(_SUMMARY.format(clip(_quoted(self.summary), room)))]

    def messages(self, budget: int) -> list[Message]:
        """Return the parts' messages, with old ones left out if they do not all fit."""
        outline = [HistoryEntry(kind=part.kind, tokens=part.tokens) for part in self.parts]
        window = choose_window(outline, budget)
        older, whole = (
            self.parts[window["start"] : window["detail"]],
            self.parts[window["detail"] :],
        )
        talk = [part for part in older if part.kind in ("user", "reply")]
        messages = [message for part in talk for message in part.messages]
        if len(talk) < len(older):
            messages.append(_LEFT_OUT)
        return messages + [message for part in whole for message in part.messages]

    def _add_result(self, result: events.ToolResult) -> None:
        if result.file:
            self.seen[result.file.path] = replace(result.file, diff="")
        step, failed = self.parts[-1], result.status != "ok"
        said = ToolSaid(result.id, result.name, result.text, failed, result.pictures)
        step.messages.append(said)
        step.tokens += size_of([said])
        if result.pictures:
            self._screenshots.append((step, len(step.messages) - 1))
        if len(self._screenshots) > _RESULTS_WITH_PICTURES:
            old, place = self._screenshots.popleft()
            old.messages[place] = replace(old.messages[place], pictures=())
            old.rewrite(old.messages)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())
