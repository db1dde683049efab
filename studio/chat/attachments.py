"""Makes a message's event, and puts its files into the game."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from studio.base import events
from studio.base.conversation import File
from studio.base.paths import ATTACHMENTS
from studio.base.text import decode_text
from studio.chat.queue import QueuedMessage
from studio.files.names import windows_objection
from studio.guard.profiles import Profile
from studio.sandbox import ProcessSandbox
from studio.skills.commands import expand

_TEXT_BYTES = 4000  # In all. The agent reads longer files with its tools.
_NAME_CHARACTERS = 60
_PUT = f'mkdir -p {ATTACHMENTS} && set -C && cat > "$0"'


def message_of(
    message: QueuedMessage, game: Path, profile: Profile, *, steers: bool, screened: bool
) -> events.UserMessage:
    """Make a message's event, with its slash command expanded and its files' paths chosen."""
    expanded = expand(message.text, profile) if message.task.kind == "build" else ""
    files = _attachments(message.files, game)
    return events.UserMessage(
        message.text, message.pictures, files, expanded, steers=steers, screened=screened
    )


async def put_file(
    sandbox: ProcessSandbox, game: Path, attachment: events.Attachment, file: File
) -> bool:
    """Write an attachment into the game, and say whether that worked.

    A sandboxed run does it, so links and denies count as for any write.
    """
    command = ["sh", "-c", _PUT, attachment.path]
    run = await sandbox.run(command, cwd=game, stdin=file.data, label="attachment")
    return run.exit_code == 0


def _attachments(files: Sequence[File], game: Path) -> tuple[events.Attachment, ...]:
    """Give each file a path that is free, and the text of those that are short."""
    made: dict[str, events.Attachment] = {}
    room = _TEXT_BYTES
    for file in files:
        name = PurePosixPath(_plain(file.name))
        numbered = (f"{name.stem}-{number}{name.suffix}" for number in itertools.count(2))
        paths = (f"{ATTACHMENTS}/{each}" for each in itertools.chain([name.name], numbered))
        path = next(p for p in paths if p.casefold() not in made and not os.path.lexists(game / p))
        text = _as_text(file.data) if len(file.data) <= room else ""
        room -= len(file.data) if text else 0
        made[path.casefold()] = events.Attachment(path, len(file.data), text)
    return tuple(made.values())


def _plain(name: str) -> str:
    """Make a name that every system takes, and that a game can load by its address."""
    last = re.split(r"[/\\]", name)[-1][-_NAME_CHARACTERS:]
    plain = re.sub(r"[^\w.-]+", "-", last).strip(".-") or "file"
    return f"file-{plain}" if windows_objection(plain) else plain


def _as_text(data: bytes) -> str:
    try:
        text = decode_text(data, "strict")
    except UnicodeDecodeError:
        return ""
    return "" if "\0" in text else text.replace("\r\n", "\n")
