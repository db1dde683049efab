"""Publishes a game in two steps: `list_files` for the creator to see, and then `publish`."""

import asyncio
from functools import partial
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.games.checkpoints.wording import some_paths
from studio.games.library import Game
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import OnProgress
from studio.runtimes.web.preview.isolation import HEADERS
from studio.setup.butler_check import find_butler
from studio.share import itch, netlify
from studio.share.file_list import FileList
from studio.share.hosts import HostId
from studio.share.published_sites import PublishedSite, keep_place

# Netlify would obey these, and they could make the creator's site a proxy for another.
_NETLIFY_SETTINGS = ("_headers", "_redirects", "netlify.toml")
_FIRST_PUSH = (
    "The first time, edit the page on itch.io: set “Kind of project” to HTML, and tick “This file "
    "will be played in the browser”."
)
_TICK_THE_BOX = "Under “Embed options”, also tick “SharedArrayBuffer support”."


class Destination(NamedTuple):
    host: HostId
    place: PublishedSite | None
    """None for a new site on Netlify."""

    @property
    def words(self) -> str:
        return self.place.address if self.place else "a new address on Netlify"


def list_files(site: Prepared, host: HostId) -> FileList:
    """List exactly what this host would get. It blocks."""
    if host == "itch":
        return FileList(site.folder, site.files)
    if unfit := [path for path in site.files if "#" in path or "?" in path]:
        raise StudioError(
            f"Netlify does not accept files with # or ? in their names: {some_paths(unfit)}.",
            "Rename them, or ask the agent to.",
            code="host_refused",
        )
    paths = [path for path in site.files if path.lower() not in _NETLIFY_SETTINGS]
    if site.needs_isolation:
        rules = "".join(f"  {name}: {value}\n" for name, value in HEADERS.items())
        (site.folder / "_headers").write_bytes(f"/*\n{rules}".encode())
        paths.append("_headers")
    return FileList(site.folder, paths)


async def publish(
    game: Game, files: FileList, to: Destination, token: str, on_progress: OnProgress
) -> PublishedSite:
    """Publish the listed files, and remember the address. Raises StudioError."""
    keep = partial(keep_place, game.id, to.host)
    if to.host == "netlify":
        site_id = to.place.target if to.place else ""
        return await netlify.deploy(files, token, site_id, keep, on_progress)
    if to.place is None:
        raise StudioError("Give the address of your game’s page on itch.io.", code="bad_target")
    if (butler := await asyncio.to_thread(find_butler, game.folder)) is None:
        raise StudioError("butler, itch.io’s uploader, is not installed.", code="butler_missing")
    await itch.push(butler, files, token, to.place, on_progress)
    keep(to.place)
    return to.place


def what_next(site: Prepared, host: HostId) -> str:
    if host == "netlify":
        return "Anyone with the link can play. Publishing again updates the same address."
    steps = [_FIRST_PUSH, *[_TICK_THE_BOX] * site.needs_isolation]
    return " ".join(["itch.io takes a few minutes to put it online.", *steps])
