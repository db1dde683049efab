"""Remembers where each game is published. It is kept outside the game, where no agent can write."""

from pathlib import Path

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.share.hosts import HostId

VERSION = 1


class PublishedSite(msgspec.Struct, frozen=True):
    target: str
    """Netlify's id of the site, or itch.io's `user/game`."""
    address: str
    version: int = VERSION


class _Versioned(msgspec.Struct):
    version: int


def read_place(game_id: str, host: HostId) -> PublishedSite | None:
    """Return where the game is, or None. Raises StudioError rather than start a second address."""
    path = _path(game_id, host)
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Versioned).version <= VERSION:
            return msgspec.json.decode(data, type=PublishedSite)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, msgspec.DecodeError):
        raise StudioError(
            f"{path}, which says where the game is published, cannot be read.",
            "Delete that file to publish the game afresh.",
            code="data_damaged",
        ) from None
    message = f"{path} was written by a newer Playpen Studio, and has been left as it is."
    raise StudioError(message, "Update Playpen Studio.", code="data_too_new")


def keep_place(game_id: str, host: HostId, place: PublishedSite) -> None:
    write_whole(_path(game_id, host), msgspec.json.encode(place))


def _path(game_id: str, host: HostId) -> Path:
    return data_folder("published") / f"{game_id}-{host}.json"
