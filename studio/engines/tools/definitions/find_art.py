"""The tool that searches the art library."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from studio.art.packs import BUILT_IN, Art, Pack, has_library, load_packs
from studio.art.search import search
from studio.base.errors import StudioError
from studio.base.records.conversation import Picture
from studio.engines.tools.arguments import BadCall
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.result_text import fit
from studio.pictures.contact_sheet import Cell, ContactSheet
from studio.pictures.worker import run_job

_MAX_QUERIES = 12
_WITHOUT = "Do not search again: draw the art yourself, as SVG files or in code."


class FindArt(Tool):
    """Search thousands of free sprites, icons and fonts, and see them on one sheet."""

    query: Annotated[
        str,
        Meta(min_length=1, max_length=600, description='Up to 12: "snail, coin, title font".'),
    ]
    pack: Annotated[str, Meta(max_length=100, description="Only this one.")] = ""

    words = ChatWords(
        "Looking for", "Looked for", Tally(35, "looked for art"), subject="query", no_subject="art"
    )

    async def run(self, call: AdmittedCall) -> ToolOutput:
        queries = list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;\n]", self.query)))))
        if not 0 < len(queries) <= _MAX_QUERIES:
            raise BadCall(f"Name 1 to {_MAX_QUERIES} things, with commas between them.")
        packs, note = await _packs(call)
        if not packs:
            return ToolOutput(f"{note} {_WITHOUT}")
        wanted = self.pack.strip(" /").casefold()
        if not (chosen := [pack for pack in packs if wanted in ("", pack.name)]):
            raise BadCall(f"There is no pack {self.pack!r}. {_about(packs)}")
        limit = 24 if len(queries) == 1 else 8 if len(queries) <= 6 else 6
        found = await asyncio.to_thread(lambda: {q: search(chosen, q, limit) for q in queries})
        lines = [note, *(f"{query}: {_ids(arts)}" for query, arts in found.items()), _about(packs)]
        try:
            pictures = await _sheet(found)
        except StudioError as error:
            pictures = ()
            lines.append(f"There is no sheet. {error}")
        text = fit("\n".join(filter(None, lines)), call.turn.tool_guard.mask, call.room)
        return ToolOutput(text, pictures=pictures)


async def _packs(call: AdmittedCall) -> tuple[list[Pack], str]:
    """Load the packs, and offer the library if it is missing. Say why if it still is."""
    if has_library(packs := await asyncio.to_thread(load_packs)):
        return packs, ""
    try:
        await call.turn.install_art()
    except StudioError as error:
        return packs, error.message
    return await asyncio.to_thread(load_packs), ""


async def _sheet(found: Mapping[str, Sequence[Art]]) -> tuple[Picture, ...]:
    def cells(arts: Sequence[Art]) -> list[Cell]:
        seen = (art for art in arts if art.item.kind != "sound")
        return [Cell(art.read(), art.id, art.item.kind == "font") for art in seen]

    groups = await asyncio.to_thread(lambda: list(map(cells, found.values())))
    return (Picture("image/png", await run_job(ContactSheet(groups))),) if any(groups) else ()


def _ids(arts: Sequence[Art]) -> str:
    named = (art.id + " (sound)" * (art.item.kind == "sound") for art in arts)
    return ", ".join(named) or "nothing; try another word, or draw it"


def _about(packs: Sequence[Pack]) -> str:
    titles = (
        f"{pack.name} ({pack.header.title.lower() if pack.name in BUILT_IN else 'the creator’s'})"
        for pack in packs
    )
    return f"Packs: {', '.join(titles)}. Keep to one pack for one look."


TOOL = FindArt
