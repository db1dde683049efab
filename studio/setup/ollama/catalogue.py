"""The models that the studio offers to download, and which of them suits a computer. No I/O."""

from typing import NamedTuple

GB = 10**9  # As Ollama counts downloads.
GIB = 2**30  # As memory is sold.
USABLE = 0.85  # Firmware and built-in graphics take their share before the system counts memory.
SPARE_BYTES = 1 * GB  # Left on the disk, for games and chats.


class ModelOffer(NamedTuple):
    name: str
    size: int
    memory_gb: int
    """Enough memory for the model, a context of 32,768 tokens, the studio and the system."""
    since: tuple[int, ...]
    """The first Ollama that runs it."""


# Best first. Each can call tools, and Qwen 3.5 can also see a play-test's pictures.
SMALLEST = ModelOffer("qwen3.5:4b", 3_400_000_000, 8, (0, 17, 1))
OFFERS = (
    ModelOffer("qwen3.5:35b", 24_000_000_000, 48, (0, 17, 1)),
    ModelOffer("qwen3.5:9b", 6_600_000_000, 16, (0, 17, 1)),
    SMALLEST,
    ModelOffer(
        "qwen3:8b", 5_200_000_000, 16, (0, 6, 6)
    ),  # A distribution's Ollama can be a year old.
)


def fits_memory(offer: ModelOffer, memory: int | None) -> bool:
    """Whether a model fits this much memory. If that is unknown, only the smallest does."""
    return offer == SMALLEST if memory is None else memory >= offer.memory_gb * GIB * USABLE


def fits_disk(offer: ModelOffer, room: int | None) -> bool:
    return room is None or room >= offer.size + SPARE_BYTES


def offers_for(memory: int | None, version: tuple[int, ...] | None) -> list[ModelOffer]:
    """List the models that this computer and this Ollama can run, best first."""
    return [o for o in OFFERS if fits_memory(o, memory) and (version or o.since) >= o.since]


def offer_named(name: str) -> ModelOffer | None:
    return next((offer for offer in OFFERS if offer.name == name.lower()), None)


def in_gb(size: int) -> str:
    return f"{size / GB:.1f}"
