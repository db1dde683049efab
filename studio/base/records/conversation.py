"""A conversation with a model, in no provider's dialect. These types are stored in chats."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Provider = Literal["anthropic", "openai", "ollama"]
Effort = Literal["default", "low", "medium", "high"]
StopReason = Literal["end", "tool_calls", "length", "refusal"]

MIN_CONTEXT_TOKENS = 4096  # The agent's instructions and tools take most of this.


class ModelChoice(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which model answers. The key is not part of it; see `studio.models.keys`."""

    provider: Provider
    base_url: str
    model: str
    effort: Effort = "default"
    context_tokens: Annotated[int, Meta(ge=MIN_CONTEXT_TOKENS)] | None = None
    """The creator's own figure for the context size; None leaves it to the server."""
    input_price: Annotated[float, Meta(ge=0)] | None = None
    """The creator's own figure, in US dollars for a million tokens; as is `output_price`."""
    output_price: Annotated[float, Meta(ge=0)] | None = None
    engine: str = "builtin"
    """Which agent does the work: also claude, codex, opencode, or "acp:NAME" from Settings."""
    signed_in: bool = False
    """Whether that agent uses its own sign-in. The studio then has no model of its own to ask,
    `provider` and `base_url` are not used, and an empty `model` leaves the choice to the agent."""
    cached_price: Annotated[float, Meta(ge=0)] | None = None
    """The price of input that is read from the cache; None is a tenth of `input_price`."""


class Picture(Struct, frozen=True):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: bytes


class File(Struct, frozen=True):
    """A file that the creator attaches to a message."""

    name: str
    data: bytes


class ToolSpec(Struct, frozen=True):
    """A tool as it is described to a model."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema of type object."""


class ToolRequest(Struct, frozen=True):
    """A model's call of a tool."""

    id: str
    name: str
    arguments: str
    """As the model wrote them: meant to be a JSON object, but maybe broken or cut off."""


class Thinking(Struct, frozen=True):
    """Reasoning that must go back unchanged to the model that produced it, and to no other."""

    origin: str
    blocks: list[dict[str, Any]]
    prefix: str = ""
    """A digest of all that the model had read, where the thinking is valid only after that."""


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """The whole prompt, cached parts included."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    """In US dollars, if the provider says."""
    cache_write_tokens: int = 0
    """The part of the prompt that was put into a cache which charges for that."""

    def plus(self, other: "Usage") -> "Usage":
        costs = [each.cost for each in (self, other) if each.cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            sum(costs) if costs else None,
            self.cache_write_tokens + other.cache_write_tokens,
        )


class UserSaid(Struct, frozen=True):
    text: str
    pictures: tuple[Picture, ...] = ()


class ModelSaid(Struct, frozen=True):
    text: str
    calls: tuple[ToolRequest, ...] = ()
    thinking: Thinking | None = None


class ToolSaid(Struct, frozen=True):
    call_id: str
    name: str
    text: str
    is_error: bool = False
    pictures: tuple[Picture, ...] = ()


Message = UserSaid | ModelSaid | ToolSaid
