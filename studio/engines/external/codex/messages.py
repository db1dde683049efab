"""The parts of the app server's messages that the studio reads. Other fields are skipped."""

from typing import Annotated, Any

from msgspec import Meta, Struct

_Count = Annotated[int, Meta(ge=0)]


class _Message(Struct, rename="camel"):
    pass


class HasId(_Message):
    id: str


class ThreadOpened(_Message):
    thread: HasId


class TurnStartResult(_Message):
    turn: HasId


class Account(_Message):
    account: Any = None


class CodexSkill(_Message):
    path: str


class SkillGroup(_Message):
    skills: tuple[CodexSkill, ...]


class Skills(_Message):
    data: tuple[SkillGroup, ...]


class ChangeKind(Struct):
    type: str
    move_path: str | None = None


class FileChange(_Message):
    path: str
    kind: ChangeKind
    diff: str = ""
    """The whole text of a file that is added or deleted; otherwise unified hunks."""


class ThreadItem(_Message):
    type: str
    id: str
    status: str = ""
    text: str = ""
    command: str = ""
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None
    changes: tuple[FileChange, ...] = ()


class ItemUpdate(_Message):
    item: ThreadItem


class Delta(_Message):
    item_id: str
    delta: str


class Approval(_Message):
    item_id: str
    kind: str = "command"
    command: str | None = None
    cwd: str | None = None


class CodexTokens(_Message):
    input_tokens: _Count = 0
    output_tokens: _Count = 0
    cached_input_tokens: _Count = 0


class TokenUsage(_Message):
    last: CodexTokens
    total: CodexTokens


class UsageUpdate(_Message):
    turn_id: str
    token_usage: TokenUsage


class LimitWindow(_Message):
    used_percent: float = 0
    resets_at: float | None = None
    """A Unix time."""


class RateLimits(_Message):
    primary: LimitWindow | None = None
    secondary: LimitWindow | None = None


class RateLimitsUpdate(_Message):
    rate_limits: RateLimits


class CodexFailure(_Message):
    message: str = ""
    codex_error_info: Any = None
    additional_details: str | None = None


class ErrorUpdate(_Message):
    error: CodexFailure
    will_retry: bool = False
