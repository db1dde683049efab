"""The host's end of the harness's JSON-RPC. Whatever the harness sends is untrusted."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from studio.base import jsonrpc
from studio.base.errors import StudioError
from studio.harness.loop import Outcome
from studio.sandbox import Child

MAX_LINE_BYTES = 1 << 16  # The harness sends positions and short notes, never content.
_TIMEOUT_SECONDS = 60  # It only decides what comes next; the waiting is all on the host.
_STDERR_TAIL_BYTES = 300


class Complete(Struct, forbid_unknown_fields=True):
    """A request for the model's next reply. The host alone decides what the model reads."""


class Listen(Struct, forbid_unknown_fields=True):
    """A request, before the turn ends, for anything more that the creator has said."""


class CallTool(Struct, forbid_unknown_fields=True):
    """A request to run one of the model's tool calls."""

    index: Annotated[int, Meta(ge=0)]
    """Its place among the calls of the last reply. The harness cannot make up a call."""


class Nudge(Struct, forbid_unknown_fields=True):
    """A request to add a note to what the model reads."""

    text: Annotated[str, Meta(min_length=1, max_length=2000)]
    unfounded: bool = False
    """Whether the last reply claimed work that was not done."""


Question = Complete | Listen | CallTool | Nudge

_METHODS: dict[str, type[Question]] = {
    "model.complete": Complete,
    "turn.listen": Listen,
    "tool.call": CallTool,
    "model.nudge": Nudge,
}


class _Message(Struct, forbid_unknown_fields=True):
    """All that the harness may send, which is far less than JSON-RPC allows."""

    jsonrpc: Literal["2.0"]
    id: int
    method: str | None = None
    params: dict[str, Any] = {}
    result: Outcome | None = None


def misbehaved(how: str) -> StudioError:
    """Build the error for a harness that crashed, hung or broke the protocol."""
    return StudioError(
        f"The agent stopped unexpectedly: {how}.",
        "What it had finished is kept. Send your message again to start a fresh one.",
        code="harness_failed",
    )


async def converse(
    child: Child, params: dict[str, Any], answer: Callable[[Question], Awaitable[dict[str, Any]]]
) -> Outcome:
    """Start a turn and answer the harness until it ends it, or dies, even while we are busy."""
    serving = asyncio.create_task(_serve(child, params, answer))
    exiting = asyncio.create_task(_describe_exit(child))
    try:
        await asyncio.wait([serving, exiting], return_when=asyncio.FIRST_COMPLETED)
        if not serving.done() and (await child.wait()).exit_code == 0:
            await asyncio.wait([serving], timeout=1)  # Its result may still be in the pipe.
        if serving.done() and (outcome := serving.result()):
            return outcome
        await asyncio.wait([exiting], timeout=1)
        raise misbehaved(exiting.result() if exiting.done() else "it hung up")
    finally:
        serving.cancel()
        exiting.cancel()
        await asyncio.gather(serving, exiting, return_exceptions=True)


async def _serve(
    child: Child, params: dict[str, Any], answer: Callable[[Question], Awaitable[dict[str, Any]]]
) -> Outcome | None:
    """Answer requests until the turn's result comes. Return None if the output ends first."""
    outgoing = jsonrpc.request(0, "turn.run", params)
    while True:
        child.stdin.write(jsonrpc.encode(outgoing) + b"\n")
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                line = await child.stdout.readline()
            if not line:
                return None
            message = msgspec.json.decode(line, type=_Message)
            if message.method is None and message.result:
                return message.result
            question = msgspec.convert(message.params, _METHODS[message.method or ""])
        except TimeoutError:
            raise misbehaved("it stopped answering") from None
        except (ValueError, KeyError, RecursionError, msgspec.DecodeError):
            raise misbehaved("it sent a message that makes no sense") from None
        outgoing = jsonrpc.response(message.id, await answer(question))


async def _describe_exit(child: Child) -> str:
    """Wait for the harness to exit, and describe that with the last line of its stderr."""
    tail = b""
    with contextlib.suppress(OSError):
        while data := await child.stderr.read(MAX_LINE_BYTES):
            tail = (tail + data)[-_STDERR_TAIL_BYTES:]
    result = await child.wait()
    how = f"signal {result.signal}" if result.signal else f"status {result.exit_code}"
    lines = tail.decode(errors="replace").strip().splitlines()
    return f"it ended with {how}" + (f" and said “{lines[-1]}”" if lines else "")
