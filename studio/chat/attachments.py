"""Makes a message's event, and puts its files into the game."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import msgspec

from studio.base.paths import ATTACHMENTS
from studio.base.records import events
from studio.base.records.conversation import File, Picture
from studio.base.records.recording import RECORDINGS_FOLDER, BugReport, report_in
from studio.base.text import decode_text
from studio.chat.limits import MAX_PICTURE_BYTES, MAX_PICTURES
from studio.chat.queue import QueuedMessage
from studio.files.names import windows_objection
from studio.guard.profiles import Profile
from studio.sandbox import ProcessSandbox
from studio.skills.commands import expand
from studio.workspace.bug_reports.files import has_changed_since
from studio.workspace.bug_reports.text import for_the_agent

_TEXT_BYTES = 4000  # In all. The agent reads longer files with its tools.
_NAME_CHARACTERS = 60
_PUT = 'mkdir -p "${0%/*}" && set -C && cat > "$0"'


def message_of(
    message: QueuedMessage, game: Path, profile: Profile, *, steers: bool, screened: bool
) -> events.UserMessage:
    """Make a message's event, with its slash command expanded and its files' paths chosen."""
    expanded = expand(message.text, profile) if message.task.kind == "build" else ""
    pictures = list(message.pictures)
    files = _attachments(message.files, game, pictures)
    return events.UserMessage(
        message.text, tuple(pictures), files, expanded, steers=steers, screened=screened
    )


async def put_file(
    sandbox: ProcessSandbox, game: Path, attachment: events.Attachment, file: File
) -> bool:
    """Write an attachment into the game, and say whether that worked.

    A sandboxed run does it, so links and denies count as for any write.
    """
    command = ["sh", "-c", _PUT, attachment.path]
    report = report_in(file.name, file.data)
    data = msgspec.json.encode(report.recording) if report else file.data
    run = await sandbox.run(command, cwd=game, stdin=data, label="attachment")
    return run.exit_code == 0


def _attachments(
    files: Sequence[File], game: Path, pictures: list[Picture]
) -> tuple[events.Attachment, ...]:
    """Give each file a path that is free, and the text of those that are short.

    The pictures of bug reports are added to `pictures`.
    """
    made: dict[str, events.Attachment] = {}
    room = _TEXT_BYTES
    for file in files:
        name = PurePosixPath(_plain(file.name))
        numbered = (f"{name.stem}-{number}{name.suffix}" for number in itertools.count(2))
        report = report_in(file.name, file.data)
        folder = RECORDINGS_FOLDER if report else ATTACHMENTS
        paths = (f"{folder}/{each}" for each in itertools.chain([name.name], numbered))
        path = next(p for p in paths if p.casefold() not in made and not os.path.lexists(game / p))
        if report:
            made[path.casefold()] = _of_report(report, path, game, pictures)
            continue
        text = _as_text(file.data) if len(file.data) <= room else ""
        room -= len(file.data) if text else 0
        made[path.casefold()] = events.Attachment(path, len(file.data), text)
    return tuple(made.values())


def _of_report(
    report: BugReport, path: str, game: Path, pictures: list[Picture]
) -> events.Attachment:
    fitting = (each for _, each in report.pictures if len(each.data) <= MAX_PICTURE_BYTES)
    new = dict.fromkeys(each for each in fitting if each not in pictures)
    if room := max(MAX_PICTURES - len(pictures), 0):
        pictures += [*new][-room:]  # A message that is sent again has them already.
    shown = [(pictures.index(each) + 1, at) for at, each in report.pictures if each in pictures]
    changed = has_changed_since(game, report.recording)
    text = for_the_agent(report, path.rpartition("/")[2], shown, files_changed=changed)
    return events.Attachment(path, len(msgspec.json.encode(report.recording)), text)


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
