"""Pushes to a page on itch.io with its uploader, butler: https://itch.io/docs/butler

butler gets the key in its environment, and a zip of the listed files. itch.io switches to a build
only once it is whole, so a failure leaves the last one up.
"""

import contextlib
import os
import re
import stat
import zipfile
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.runtimes.interface import OnProgress
from studio.sandbox.host.outside.tied import run_tied
from studio.share import hosts
from studio.share.file_list import FileList
from studio.share.published_sites import PublishedSite

CHANNEL = "html5"
NEW_PAGE = "https://itch.io/game/new"

_NAME = r"([a-z0-9_][a-z0-9_-]{0,99})"
_PAGE = re.compile(rf"(?:https?://)?{_NAME}(?:\.itch\.io)?/{_NAME}/?(?:[?#]\S*)?")
_PASSED_ON = re.compile(r"(?i)(https?|no)_proxy|ssl_cert_(file|dir)|systemroot")
_CUT = re.compile(
    r"dial tcp|no such host|connection (reset|refused)|timeout|deadline exceeded|\beof\b"
    r"|broken pipe|network is unreachable|too many errors"
)


class _Message(msgspec.Struct):
    type: str
    message: str = ""
    progress: float = 0


def page_of(typed: str) -> PublishedSite:
    """Read a page's address, or `user/game`. Raises `bad_target`."""
    if not (found := _PAGE.fullmatch(typed.strip().lower())):
        raise StudioError(
            "That is not the address of a game’s page on itch.io.",
            "Copy it from your browser. It looks like https://you.itch.io/your-game.",
            code="bad_target",
        )
    user, game = found.groups()
    return PublishedSite(f"{user}/{game}", f"https://{user}.itch.io/{game}")


async def push(
    butler: Path, files: FileList, token: str, page: PublishedSite, on_progress: OnProgress
) -> None:
    last: dict[str, _Message] = {}

    def hear(line: bytes) -> None:
        with contextlib.suppress(msgspec.DecodeError, UnicodeError):
            message = msgspec.json.decode(line, type=_Message)
            last[message.type] = message
            if message.type == "progress":
                on_progress("Sending it to itch.io", f"{message.progress:.0%}")

    on_progress("Sending it to itch.io", "")
    async with temporary_folder() as folder:
        with room_explained():
            await in_thread(_zip, files, archive := folder / "game.zip")
        env = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
        env |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder))
        argv = [str(butler), "push", str(archive), f"{page.target}:{CHANNEL}", "--json"]
        try:
            status = await run_tied(
                argv, hear, cwd=str(folder), env=env | {"BUTLER_API_KEY": token}
            )
        except OSError as error:
            raise StudioError(
                f"butler, itch.io’s uploader, could not start: {error.strerror}.",
                f"Delete {butler}, and the studio offers to download it again.",
                code="butler_missing",
            ) from None
    if status or "error" in last:
        said = last["error"].message if "error" in last else f"butler stopped with code {status}"
        raise _failure(said, token, page)


def _zip(files: FileList, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in files.files:
            entry = zipfile.ZipInfo(file.path)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files.read(file))


def _failure(said: str, token: str, page: PublishedSite) -> StudioError:
    """Explain butler's error. Its first line is the cause, and the rest a stack trace."""
    words = hosts.quoted(said, token)
    cause = words.lower()
    if re.search(r"invalid (api )?key|api error \(401\)", cause):
        return hosts.wrong_token("itch")
    if re.search(r"invalid (target|game)", cause):
        return StudioError(
            f"itch.io has no page {page.address} that this key may change.",
            f"Check the address. If there is no page yet, make it at {NEW_PAGE} first.",
            code="page_missing",
        )
    if re.search(r"api error \((413|429)\)|too (large|big|many requests)|\blimit", cause):
        return hosts.over_a_limit("itch", words)
    return hosts.connection_lost("itch") if _CUT.search(cause) else hosts.refused("itch", words)
