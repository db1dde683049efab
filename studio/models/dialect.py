"""What the driver of one API provides, and the pieces that the drivers share."""

import base64
import secrets
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from studio.base.records.conversation import (
    Effort,
    ModelSaid,
    Picture,
    StopReason,
    Thinking,
    ToolRequest,
    ToolSpec,
    Usage,
)
from studio.models.failures import StreamCutOff
from studio.models.history import encodable
from studio.models.interface import (
    Busy,
    Limits,
    ModelInfo,
    Progress,
    Reply,
    Request,
    Retrying,
    TextArrived,
)
from studio.models.thinking_tags import ThinkingFilter
from studio.models.transport import ModelEndpoint

Json = dict[str, Any]

_MAX_DOLLARS = 1_000  # No one request costs more, so a larger figure is in some other unit.

Quirk = Literal[
    "binds_thinking", "blind", "needs_thinking", "no_betas", "no_effort", "no_extras",
    "no_thinking", "short_replies", "starts_thinking", "strict_history",
]  # fmt: skip
"""A way in which a server has turned out to differ; see `studio.models.quirks`."""


@dataclass(frozen=True)
class ModelFacts:
    """What a server says about one model. None stands for "it does not say"."""

    context_tokens: int | None = None
    """The largest context that it can take."""
    usual_context_tokens: int | None = None
    """The context to use unless the creator says otherwise, where that is not the largest."""
    reply_tokens: int | None = None
    uses_tools: bool | None = None
    sees_pictures: bool | None = None
    takes_effort: bool | None = None
    thinking: Literal["adaptive", "budget", "none"] | None = None
    always_thinks: bool = False
    """Whether its thinking cannot be turned off. Such a Claude writes its notes as thinking."""
    prices: tuple[float, float] | None = None
    """US dollars for a token of input, and for one of output."""
    is_router: bool = False
    """Whether the server lists its models as OpenRouter does, and so takes its options."""
    may_change: bool = False
    """Whether to ask again for the next request."""


@dataclass(frozen=True)
class ModelCall:
    """One attempt at a request, with a tidy history."""

    model: str
    request: Request
    effort: Effort
    facts: ModelFacts
    limits: Limits
    quirks: frozenset[Quirk]
    max_tokens: int
    """How long the reply may be, thinking included."""
    is_short_of_credit: bool = False
    """Whether `max_tokens` is what the account can pay for, and so has to be sent."""
    prefix: str = ""
    """What the reply's thinking is bound to; see `Thinking.prefix`."""


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class ReplyDraft:
    """A reply while it streams. It is complete once `stop` is set."""

    report: Callable[[Progress], None]
    tags: ThinkingFilter = field(default_factory=ThinkingFilter)
    text: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    thinking: list[Json] = field(default_factory=list)
    stop: StopReason | None = None
    usage: Usage = field(default_factory=Usage)
    _thinking_characters: int = 0
    _was_withdrawn: bool = False

    def add_text(self, text: str | None) -> None:
        if text:
            thought = self.tags.thought_characters
            self.tags.feed(text)
            if self.tags.thought_characters > thought:
                self.add_thinking("")
            self._show_text()

    def _show_text(self) -> None:
        if self.tags.began_unmarked and not self._was_withdrawn:
            self.text, self._was_withdrawn = "", True
            self.report(Retrying("", 0))
        if new := self.tags.text[len(self.text) :]:
            self.text = self.tags.text
            self.report(TextArrived(encodable(new)))

    @property
    def characters(self) -> int:
        """How much the model has written so far, thinking and calls included."""
        thought = self._thinking_characters + self.tags.thought_characters
        return thought + len(self.text) + sum(len(call.arguments) for call in self.calls)

    def add_thinking(self, text: str) -> None:
        self._thinking_characters += len(text)
        self.report(Busy(None, self._thinking_characters + self.tags.thought_characters))

    def start_call(self, call_id: str | None, name: str | None) -> DraftCall:
        self.calls.append(DraftCall(call_id or "", name or ""))
        return self.calls[-1]

    def extend_call(self, call: DraftCall, arguments: str) -> None:
        call.arguments += arguments
        self.report(Busy(call.name, len(call.arguments)))

    def finish(self, origin: str, prefix: str = "") -> Reply:
        """Build the reply. Raises StreamCutOff if the server never said that it was complete.

        A refused reply keeps no calls: they may be half written, or be what was refused.
        """
        if self.stop is None:
            raise StreamCutOff
        self.tags.finish(was_cut_off=self.stop == "length")
        self._show_text()
        if self.stop == "refusal":
            return Reply(ModelSaid(encodable(self.text)), self.stop, self.usage)
        calls: dict[str, ToolRequest] = {}
        for call in self.calls:
            call_id = call.id if call.id and call.id not in calls else secrets.token_hex(5)[:9]
            # No arguments are an empty object, unless the reply was cut off before them.
            arguments = call.arguments or ("" if self.stop == "length" else "{}")
            calls[call_id] = ToolRequest(call_id, encodable(call.name), encodable(arguments))
        stop = "tool_calls" if calls and self.stop == "end" else self.stop
        thinking = Thinking(origin, self.thinking, prefix) if self.thinking else None
        said = ModelSaid(encodable(self.text), tuple(calls.values()), thinking)
        return Reply(said, stop, self.usage)


class Dialect(ABC):
    """One connection through a maker's client. Building it imports that client, which is slow."""

    default_context_tokens: ClassVar[int]
    binds_thinking: ClassVar[bool] = False
    """Whether thinking may be refused once anything before it has changed."""

    @abstractmethod
    def __init__(self, server: ModelEndpoint) -> None: ...

    @abstractmethod
    async def models(self) -> list[ModelInfo]: ...

    @abstractmethod
    async def facts(self, model: str) -> ModelFacts: ...

    async def served_context(self, model: str) -> int | None:
        """Return the context size that a request gets if it names none."""
        return (await self.facts(model)).context_tokens

    @staticmethod
    @abstractmethod
    def body(attempt: ModelCall) -> Json:
        """Build the request's JSON body."""

    @abstractmethod
    def stream(self, body: Json, draft: ReplyDraft) -> AsyncGenerator[None, None]:
        """Send the request and fill in the draft. Yield after each event, as a sign of life."""

    @abstractmethod
    async def aclose(self) -> None: ...


def dig(value: Any, *path: str) -> Any:
    """Return the value at `path` in nested objects, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def count(value: Any, *path: str) -> int:
    """Return the positive whole number at `path`, or 0."""
    found = dig(value, *path)
    return found if type(found) is int and found > 0 else 0


def cost_in(usage: Any) -> float | None:
    """Read OpenRouter's cost in US dollars, or None.

    With the creator's own key its `cost` is only a fee, so the provider's cost is added.
    """
    own_key = dig(usage, "is_byok") is True
    upstream = dig(usage, "cost_details", "upstream_inference_cost") if own_key else 0
    parts = (dig(usage, "cost"), upstream)
    if all(type(part) in (int, float) and 0 <= part <= _MAX_DOLLARS for part in parts):
        return float(sum(parts))
    return None


def function_tool(tool: ToolSpec) -> Json:
    """Describe a tool as chat completions and Ollama both take it."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def base64_of(picture: Picture) -> str:
    return base64.b64encode(picture.data).decode()


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{base64_of(picture)}"
