"""The tool that copies art from the library into the game."""

import asyncio
import dataclasses
import io
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from studio.art.credits import read_credits
from studio.art.packs import load_packs
from studio.art.search import find, search
from studio.base.paths import ART_CREDITS
from studio.engines.tools.arguments import BadCall, ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool
from studio.engines.tools.made_files import plain_path, write_made_files
from studio.guard.tool_guard import ToolIntent
from studio.runtimes.detect import asset_root_of
from studio.workspace.assets.import_scan import IncomingFile
from studio.workspace.assets.import_write import find_targets
from studio.workspace.assets.library_files import ArtCopy, files_of, path_for
from studio.workspace.assets.metadata import measure


class Chosen(Struct):
    id: ShortText
    name: Annotated[str, Meta(max_length=200, description='Such as "hero".')] = ""
    color: Annotated[str, Meta(max_length=20, description="For a one-colour icon.")] = ""


class UseArt(Tool):
    """Copy items from find_art into the game's assets, and credit them."""

    items: Annotated[list[Chosen], Meta(min_length=1, max_length=40)]

    words = ChatWords("Adding art", "Added art", Tally(45, "added art"))
    may_change_game = True
    writes_files = records_itself = True

    async def run(self, call: AdmittedCall) -> str:
        turn = call.turn
        copies = await asyncio.to_thread(self._copies, turn.game)
        # Only now are the paths known, so the guard is asked again.
        first, *others = *(each.path for each in copies), ART_CREDITS
        change = "From the art library: " + ", ".join(each.art.id for each in copies)
        permission = await turn.tool_guard.admit(
            ToolIntent(call.name, path=first, more_paths=tuple(others), change=change)
        )
        files = await asyncio.to_thread(files_of, turn.game, copies)
        await asyncio.to_thread(_refuse_to_replace, turn.game, copies, files)
        written = await write_made_files(dataclasses.replace(call, permission=permission), files)
        formats, lines = turn.workspace.runtime.asset_formats, []
        for line, each in zip(written, copies, strict=False):
            extent = measure(each.path, io.BytesIO(files[each.path]), formats).extent
            lines.append(f"{line}: {extent or each.art.credit.title}")
        return "\n".join([*lines, f"They are credited in {ART_CREDITS}. Leave that file as it is."])

    def _copies(self, game: Path) -> list[ArtCopy]:
        packs, folder, copies = load_packs(), asset_root_of(game).folder, []
        for each in self.items:
            if (art := find(packs, each.id)) is None:
                near = ", ".join(art.id for art in search(packs, each.id.rpartition("/")[2], 4))
                advice = f"The nearest are {near}." if near else "Take an id from find_art."
                raise BadCall(f"Nothing was done. There is no {each.id!r}. {advice}")
            path = plain_path(path_for(art, each.name, folder), f".{art.item.ending}")
            copies.append(ArtCopy(art, path, each.color.strip()))
        if len({each.path.casefold() for each in copies}) < len(copies):
            raise BadCall("Nothing was done. Give each item a name of its own.")
        return copies


def _refuse_to_replace(game: Path, copies: list[ArtCopy], files: dict[str, bytes]) -> None:
    """Raise BadCall if a name is that of another file, unless that came from the library too."""
    credited = {path for credit in read_credits(game) for path in credit.files}
    incoming = [IncomingFile.of(each.path, files[each.path]) for each in copies]
    for _, path, holds in find_targets(game, "", incoming):
        if holds == "another" and path not in credited:
            raise BadCall(f"Nothing was done. The game has {path} already. Choose another name.")


TOOL = UseArt
