"""`studio send`: one message from outside, and its reply."""

import argparse
import asyncio
import os
import sys
from functools import partial

import msgspec

from studio.base.errors import StudioError
from studio.base.text import decode_text, whole_text
from studio.chat.inbox import InboxOutcome, check_outside_message, deliver, too_long
from studio.cli.terminal import complain, on_stop_signal, without_controls, write_out
from studio.core import Studio
from studio.hooks.handlers import MAX_TEXT
from studio.models.choosing import choose_model

_MAX_BYTES = 4 * MAX_TEXT + 4  # No encoding needs more for a text within the limit.


def run(arguments: argparse.Namespace) -> int:
    text = _piped() if arguments.text is None else arguments.text
    # A byte of an argument that is no character has become half a surrogate pair.
    text = whole_text(text).replace("\r\n", "\n")
    identity = arguments.identity.strip()
    check_outside_message(text, identity)
    outcome = asyncio.run(_run(arguments, text, identity))
    if arguments.json:
        write_out(msgspec.json.encode(outcome) + b"\n")
    elif outcome.error:
        raise StudioError(outcome.error.message, outcome.error.next_step)
    elif outcome.reply:
        write_out(
            without_controls(outcome.reply).removesuffix("\n").encode(errors="replace") + b"\n"
        )
    elif outcome.status != "completed":
        complain(f"The message was {outcome.status}.")
    return 0 if outcome.status in ("completed", "dropped") else 1


def _piped() -> str:
    data = sys.stdin.buffer.read(_MAX_BYTES + 1) if sys.stdin else b""
    if len(data) > _MAX_BYTES:
        raise too_long()
    text = decode_text(data)
    if "\0" in text:
        raise StudioError("What was piped in is not text.", "Send it as UTF-8.", code="not_text")
    return text


async def _run(arguments: argparse.Namespace, text: str, identity: str) -> InboxOutcome:
    key = os.environ.pop("STUDIO_API_KEY", "").strip() or None
    async with Studio(key=key, attended=False) as studio:
        game = studio.open_game(arguments.folder)
        delivery = asyncio.create_task(
            deliver(
                text,
                identity,
                studio.workspace(game),
                partial(studio.chats.for_key, game),
                lambda chat: choose_model(studio, arguments, chat.model),
                complain,
            )
        )
        on_stop_signal(lambda _: delivery.cancel())
        await asyncio.wait([delivery])
    return InboxOutcome("canceled") if delivery.cancelled() else delivery.result()
