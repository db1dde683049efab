"""What happens in a chat. Events are stored before they are shown, and never change."""

from typing import Literal

from msgspec import Struct

from studio.base.records.checks import CheckNames, TurnChecks
from studio.base.records.conversation import (
    ModelChoice,
    Picture,
    StopReason,
    Thinking,
    ToolRequest,
    Usage,
)
from studio.base.records.improving import Ending, RunState, SetAside
from studio.base.records.plan import AspectVerdict, WishVerdict
from studio.base.records.playtest import Report
from studio.base.records.questions import Choice, Question

TurnStatus = Literal["completed", "canceled", "failed", "interrupted"]
ToolStatus = Literal["ok", "error", "canceled", "interrupted"]


class Envelope(Struct, frozen=True, kw_only=True, tag_field="type"):
    """The fields that every event has. The event log fills them in."""

    seq: int = 0
    session: str = ""
    turn: str = ""
    time: float = 0.0


class Task(Struct, frozen=True, omit_defaults=True):
    """What a turn is for. Improving ends at the first of its limits; 0 or None is no limit."""

    kind: Literal["build", "review", "improve"]
    rounds: int = 0
    tokens: int | None = None
    tester: ModelChoice | None = None
    """The model that tests the game, in place of the one in the settings."""
    minutes: int | None = None
    dollars: float | None = None
    goal: str = ""
    continues: str = ""
    """The first turn of the run that this one picks up."""

    @property
    def has_own_words(self) -> bool:
        """Whether the creator wrote the turn's message, or a part of it."""
        return self.kind == "build" or bool(self.goal and not self.continues)


class TurnStarted(Envelope, frozen=True, tag="turn_started"):
    model: ModelChoice
    task: Task = Task("build")
    profile: str = "default"
    tools: tuple[str, ...] | None = None
    approvals: str | None = None
    """With `tools`: how the message narrowed the profile."""


class Attachment(Struct, frozen=True):
    """A file that came with a message."""

    path: str
    """Where it is put in the game."""
    size: int
    text: str = ""
    """Its content, if that is a short text."""


class UserMessage(Envelope, frozen=True, tag="user_message"):
    text: str
    pictures: tuple[Picture, ...] = ()
    files: tuple[Attachment, ...] = ()
    expanded: str = ""
    """What a slash command in `text` stands for."""
    steers: bool = False
    """Whether it joined a turn that was under way."""
    screened: bool = False
    """Whether guardrails judge it. No model then reads it without their verdict."""
    assets: tuple[str, ...] = ()
    """A line about each asset that the creator has added, saved or chosen since the last one."""


class Queued(Envelope, frozen=True, tag="turn_queued"):
    """A message waits, or has been edited as it waits. `id` will be its turn's."""

    id: str
    text: str
    steers: bool = False


class Dequeued(Envelope, frozen=True, tag="turn_dequeued"):
    """A waiting message left the queue, and will have no turn of its own."""

    id: str
    why: Literal["canceled", "steered", "refused"]
    detail: str = ""


class FileSeen(Struct, frozen=True):
    """The file that a tool read or wrote."""

    path: str
    version: str
    """A digest of its bytes afterwards."""
    diff: str = ""
    """Empty unless the tool changed it."""
    unread: tuple[int, int] | None = None
    """The span of its characters that the agent has not been shown, if it has seen only a part."""


class Compacted(Envelope, frozen=True, tag="compacted"):
    """A summary, which the model reads in place of the events before `keep_from`."""

    summary: str
    keep_from: int
    files: tuple[FileSeen, ...] = ()
    """Each file as the agent last read or wrote it."""
    pictures: tuple[Picture, ...] = ()
    """Those of the creator's latest message, if `summary` ends with that message."""


class Cut(Struct, frozen=True, omit_defaults=True):
    """How much the model still reads of the message, or the reply with its results, at `seq`."""

    seq: int
    pictures: int | None = None
    """How many of its last pictures stay."""
    tokens: int | None = None


class Trimmed(Envelope, frozen=True, tag="trimmed"):
    """Parts of the chat were cut down for the model, to make room. The creator still sees all."""

    cuts: tuple[Cut, ...]


class Instructed(Envelope, frozen=True, tag="instructed"):
    """The sections of the built-in agent's instructions that can change during a chat."""

    basis: str
    """A digest of all the rest: the other instructions, the tools and the model."""
    sections: dict[str, str]
    is_update: bool = False
    """Whether these have changed and are told in a note. Otherwise they make the system prompt."""


class Screened(Envelope, frozen=True, tag="screened"):
    """The guardrails' verdict on the message before it."""

    text: str | None
    """What the model reads; None if the message is withheld."""
    reply: str = ""


class AgentSession(Envelope, frozen=True, tag="agent_session"):
    """The id under which another maker's agent keeps the chat.

    In a cloned chat, `chat` names the original.
    """

    engine: str
    id: str
    chat: str
    signed_in: bool = False


class TextDelta(Envelope, frozen=True, tag="text_delta"):
    text: str


class Retried(Envelope, frozen=True, tag="retried"):
    """A request to the model failed and is repeated. The deltas of that attempt are void."""

    reason: str
    seconds: float


class AssistantMessage(Envelope, frozen=True, tag="assistant_message"):
    text: str
    calls: tuple[ToolRequest, ...] = ()
    stop: StopReason = "end"
    usage: Usage = Usage()
    thinking: Thinking | None = None


class ToolCall(Envelope, frozen=True, tag="tool_call"):
    """A tool call is about to run."""

    id: str
    name: str
    arguments: str


class ToolResult(Envelope, frozen=True, tag="tool_result"):
    id: str
    name: str
    status: ToolStatus
    text: str
    file: FileSeen | None = None
    pictures: tuple[Picture, ...] = ()


class Nudged(Envelope, frozen=True, tag="nudged"):
    """The studio told the model something, in the creator's place."""

    text: str
    reason: Literal["habit", "unfounded", "repair", "doubt", "round", "plan"] = "habit"


class Checkpointed(Envelope, frozen=True, tag="checkpoint"):
    id: str
    moment: Literal["before", "after"]
    changed: bool = False
    """Whether the files differ from those of the turn's previous checkpoint."""


class Playtested(Envelope, frozen=True, tag="playtest"):
    report: Report
    content: str
    """The digest of the files that were played."""
    new: tuple[str, ...] = ()
    """What is wrong since this turn, in words."""
    older: tuple[str, ...] = ()
    checks: TurnChecks = TurnChecks()


class Reviewed(Envelope, frozen=True, tag="review"):
    score: int
    summary: str
    blockers: tuple[str, ...]
    nits: tuple[str, ...]
    usage: Usage = Usage()
    better_checkpoint: str | None = None
    """An earlier round that looked better than this one."""
    wishes: tuple[WishVerdict, ...] = ()
    aspects: tuple[AspectVerdict, ...] = ()
    claimed_score: int | None = None
    """The tester's own score, if the studio held it down for what was not reached or is broken."""


class RunProgress(Envelope, frozen=True, tag="run_progress"):
    """Where a run of improving stands. The latest of these is all that continuing needs."""

    state: RunState


class RoundStarted(Envelope, frozen=True, tag="round_started"):
    round: int
    rounds: int
    """0 if the run has no limit in rounds."""


class RoundSetAside(Envelope, frozen=True, tag="round_set_aside"):
    """A round's work was taken out of the game. `checkpoint` holds it."""

    round: int
    checkpoint: str
    why: str


class RunSummary(Envelope, frozen=True, tag="run_summary"):
    """What a run of improving has done, over all its turns. A later one for a `run` replaces it."""

    run: str
    ending: Ending
    rounds: int
    seconds: float
    usage: Usage
    new: tuple[str, ...]
    """Those of `proven` and `seen` that were neither when the run began."""
    proven: tuple[str, ...]
    seen: tuple[str, ...]
    broken: tuple[str, ...]
    unproven: tuple[str, ...]
    changed_checks: tuple[str, ...]
    set_aside: tuple[SetAside, ...]
    unanswered: tuple[str, ...]
    unfinished: str | None
    """The checkpoint of a round that was cut short, and is out of the game."""
    before: str
    """The path of a PNG file, or empty; as is `after`."""
    after: str


class Rewound(Envelope, frozen=True, tag="rewound"):
    """The game was rewound. This event comes between turns."""

    checkpoint: str
    undo: str
    """The checkpoint of the files as they were just before."""
    kept: tuple[str, ...] = ()
    chat_from: int | None = None
    """The events from this `seq` up to here no longer count."""
    undoes: bool = False
    """Whether it reverses a rewind, rather than being one."""
    missed: tuple[str, ...] = ()
    """The first paths that the checkpoint holds and that could not be restored."""
    left_out: tuple[str, ...] = ()
    """The first paths that stay as they were, because checkpoints cannot hold them."""


class Notice(Envelope, frozen=True, tag="notice"):
    """The studio tells the creator something; the model does not read it."""

    text: str
    quarantine_id: str | None = None
    better_checkpoint: str | None = None
    """An earlier round of improving that the creator may want back."""


class ApprovalRequested(Envelope, frozen=True, tag="approval_requested"):
    """A card asks the creator something, inside a turn or between turns."""

    id: str
    question: Question
    seconds: float | None = None
    """How long it waits before its answer is no. None is for ever."""


class ApprovalAnswered(Envelope, frozen=True, tag="approval_answered"):
    """The answer to a card. A later answer to the same card replaces an earlier one."""

    id: str
    choice: Choice
    extras: tuple[str, ...] = ()
    by: Literal["creator", "nobody", "studio"] = "creator"
    """It is "nobody" when no person answers, and "studio" when the card is withdrawn."""
    text: str = ""
    """The answer to a "choice"."""


class Installed(Envelope, frozen=True, tag="installed"):
    """How the install that a card approved has ended."""

    id: str
    ok: bool
    text: str


class Failure(Struct, frozen=True):
    code: str
    message: str
    next_step: str
    setup: bool = False
    """Whether the cause is a setup problem, which has a fix."""
    link: str = ""
    """The web page on which to take the next step."""


class TurnFinished(Envelope, frozen=True, tag="turn_finished"):
    status: TurnStatus
    error: Failure | None = None
    playtest_ok: bool | None = None
    """None if the game as the turn left it was not play-tested."""
    checks: CheckNames = CheckNames()
    """Empty if the checks were not run on the game as the turn left it."""
    next_steps: tuple[str, ...] = ()
    """Messages that the creator might send next."""


Event = (
    TurnStarted
    | UserMessage
    | Queued
    | Dequeued
    | Compacted
    | Trimmed
    | Instructed
    | Screened
    | AgentSession
    | TextDelta
    | Retried
    | AssistantMessage
    | ToolCall
    | ToolResult
    | Nudged
    | Checkpointed
    | Playtested
    | Reviewed
    | RunProgress
    | RoundStarted
    | RoundSetAside
    | RunSummary
    | Rewound
    | Notice
    | ApprovalRequested
    | ApprovalAnswered
    | Installed
    | TurnFinished
)
