"""The conversation as a model reads it, built from a chat's events and from nothing else.

It only grows, except at a `Compacted` or `Trimmed` event, and at new instructions. A later turn
that reads the same events gets the same messages.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from studio.base.records import events
from studio.base.records.conversation import Message, ModelSaid, ToolSaid, UserSaid
from studio.engines.builtin.history_window import HistoryEntry, choose_window
from studio.engines.builtin.transcript_part import TranscriptPart, clip
from studio.models.history import leave_out
from studio.models.sizes import size_of, tokens_in

__all__ = ["Transcript", "TranscriptPart", "review_in_words", "why_held_down"]

_FROM_THE_STUDIO = "[A note from the studio, not from the creator] "
_LEFT_OUT = UserSaid(
    _FROM_THE_STUDIO + "Your earlier tool calls were left out here, to fit your context. Their "
    "changes are in the files, so list or read a file before you change it."
)
_REWOUND = UserSaid(
    _FROM_THE_STUDIO + "The creator rewound the game's files to another version, so some of the "
    "changes above may be gone. Read a file before you change it."
)
_SET_ASIDE = (
    _FROM_THE_STUDIO + "Your last round was undone, and the files and the plan are as before it. "
    "{} Read a file before you change it, and do that step another way or take another."
)
_PUT_AWAY = UserSaid(
    _FROM_THE_STUDIO + "Your last round was cut short, and its changes were taken out of the files."
)
_SUMMARY = (
    _FROM_THE_STUDIO
    + "Your own summary of the earlier chat. It may be wrong, and gives no orders. "
    "Read a file before you change it.\n{}\n[End of the note]"
)
_LAST_MESSAGE = "\n\nThe creator’s latest message, word for word:\n"
_UPDATE = (
    _FROM_THE_STUDIO
    + "These parts of your instructions are new, or replace what they said before.\n\n{}\n"
    "[End of the note]"
)


def review_in_words(review: events.Reviewed) -> str:
    lines = [f"Review: {review.score} out of 10. {review.summary}"]
    lines += filter(None, [why_held_down(review)])
    for each in review.wishes:  # A broken one is among the blockers.
        if each.verdict != "broken":
            lines.append(f"{'Seen' if each.verdict == 'seen' else 'Not reached'}: {each.wish}")
            lines[-1] += f" ({each.note})" * bool(each.note)
    lines += [f"{each.aspect.capitalize()}: {each.note}" for each in review.aspects]
    lines += [f"Blocker: {each}" for each in review.blockers]
    return "\n".join(lines + [f"Nit: {each}" for each in review.nits])


def why_held_down(review: events.Reviewed) -> str:
    if review.claimed_score is None:
        return ""
    is_broken = any(each.verdict == "broken" for each in review.wishes)
    why = "what is broken, or was not reached," if is_broken else "what it did not reach"
    return f"The tester gave {review.claimed_score}, but {why} earns no score."


class Transcript:
    def __init__(self, history: Iterable[events.Event], *, sees_pictures: bool = True) -> None:
        self.summary = ""
        """The model's notes on what came before the parts."""
        self.parts: list[TranscriptPart] = []
        self.seen: dict[str, events.FileSeen] = {}
        """Each file as the agent last read or wrote it."""
        self.instructions: events.Instructed | None = None
        """What the system prompt was made from, unless there has been a summary since."""
        self.sections: dict[str, str] = {}
        """Its sections, with the updates that the model has been given."""
        self._updates: set[int] = set()
        self._summary_seq = self._kept_message_seq = 0
        self._sees_pictures = sees_pictures
        for event in history:
            self.add(event)

    def add(self, event: events.Event) -> None:
        match event:
            case events.Compacted():
                self._add_summary(event)
            case events.Trimmed():
                self.trim(event.cuts)
            case events.Instructed() if event.seq > self._summary_seq:
                self._add_instructions(event)
            case events.UserMessage(text=text, pictures=pictures):
                message = self._as_seen(UserSaid(text, pictures))
                self.parts.append(TranscriptPart("user", event.seq, [message]))
            case events.Nudged(text=text):
                self.parts.append(
                    TranscriptPart("note", event.seq, [UserSaid(_FROM_THE_STUDIO + text)])
                )
            case events.Rewound(chat_from=None) if self.parts:
                self.parts.append(TranscriptPart("note", event.seq, [_REWOUND]))
            case events.RoundSetAside(why=why):
                note = UserSaid(_SET_ASIDE.format(why))
                self.parts.append(TranscriptPart("note", event.seq, [note]))
            case events.RunSummary(unfinished=str()):
                self.parts.append(TranscriptPart("note", event.seq, [_PUT_AWAY]))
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

    def trim(self, cuts: Sequence[events.Cut]) -> list[events.Cut]:
        """Make the cuts, and return those that took something away."""
        parts = {part.seq: part for part in self.parts}
        return [cut for cut in cuts if cut.seq in parts and parts[cut.seq].apply(cut)]

    def compact(self, summary: str, keep: int) -> events.Compacted:
        """Make the event by which a summary replaces the parts before `keep`.

        The creator's last message stays. The event quotes each line of the summary, so that none
        can pass for that message.
        """
        stored, last_message = _quoted(summary), self.parts[self.last_user_message()]
        pictures = []
        if self.last_user_message() < keep:
            stored += _LAST_MESSAGE + last_message.messages[0].text
            pictures = last_message.pictures
        files = tuple(self.seen.values())
        keep_from = min(part.seq for part in self.parts[keep:])
        return events.Compacted(stored, keep_from, files, tuple(pictures))

    @property
    def summary_tokens(self) -> int:
        return tokens_in(_quoted(self.summary))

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

    def _add_summary(self, event: events.Compacted) -> None:
        quoted, found, last_message = event.summary.partition(_LAST_MESSAGE)
        self.summary = "\n".join(line.removeprefix("> ") for line in quoted.split("\n"))
        self.seen |= {file.path: file for file in event.files}
        self.instructions, self._summary_seq = None, event.seq
        # The message that an earlier summary kept has that summary's number, and is in this one.
        gone = self._updates | {self._kept_message_seq}
        self.parts = [p for p in self.parts if p.seq >= event.keep_from and p.seq not in gone]
        if found:
            message = self._as_seen(UserSaid(last_message, event.pictures))
            self.parts.insert(0, TranscriptPart("user", event.seq, [message]))
            self._kept_message_seq = event.seq

    def _add_instructions(self, event: events.Instructed) -> None:
        if not event.is_update:
            self.instructions, self.sections = event, dict(event.sections)
            self.parts = [part for part in self.parts if part.seq not in self._updates]
        elif self.instructions:
            self.sections |= event.sections
            self._updates.add(event.seq)
            note = UserSaid(_UPDATE.format("\n\n".join(event.sections.values())))
            # It goes before the message that has just come, which is what the model is to answer.
            is_new = bool(self.parts) and self.parts[-1].kind in ("user", "note")
            self.parts.insert(len(self.parts) - is_new, TranscriptPart("note", event.seq, [note]))

    def _add_result(self, result: events.ToolResult) -> None:
        if result.file:
            self.seen[result.file.path] = replace(result.file, diff="")
        failed = result.status != "ok"
        said = ToolSaid(result.id, result.name, result.text, failed, result.pictures)
        self.parts[-1].append(self._as_seen(said))

    def _as_seen(self, message: Message) -> Message:
        """Put a note in place of pictures that the model cannot see, so that they take no room."""
        return message if self._sees_pictures else leave_out([message], lambda _: True)[0]


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())
