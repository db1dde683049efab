"""The tool that edits the game's notes for later chats."""

import asyncio
from typing import Annotated

from msgspec import Meta

from studio.base.errors import StudioError
from studio.engines.tools.arguments import (
    BadCall,
)
from studio.engines.tools.interface import (
    AdmittedCall,
    ChatWords,
    Tally,
    Tool,
)
from studio.skills.memory import read_memory, revised, write_memory


class Remember(Tool):
    """Keep a one-line note for later chats: the design, a decision, the creator's taste. Give `new`
    to add one, `old` (a part of its line) to remove one, or both to replace it."""

    new: Annotated[str, Meta(max_length=1000)] = ""
    old: str = ""

    words = ChatWords("Updating its notes", "Updated its notes", Tally(100, "updated its notes"))

    async def run(self, call: AdmittedCall) -> str:
        turn = call.turn
        profile, mask = turn.tool_guard.profile(), turn.tool_guard.mask
        if not profile.memory or profile.sandbox.read_only:
            raise BadCall("This chat's profile does not let you keep notes.")
        notes = read_memory(turn.game_id)
        try:
            # Masked as a whole too, as a secret may come in parts.
            changed = mask(revised(notes, mask(self.old), mask(self.new)))
            await asyncio.to_thread(write_memory, turn.game_id, changed, replacing=notes)
        except StudioError as error:
            raise BadCall(f"{error} The notes were:\n{notes}") from None
        return "The notes are saved."


TOOL = Remember
