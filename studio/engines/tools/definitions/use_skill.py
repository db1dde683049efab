"""The tool that loads a skill."""

import asyncio
from typing import Annotated

from msgspec import Meta

from studio.engines.tools.arguments import (
    Position,
    ShortText,
)
from studio.engines.tools.interface import (
    NOTE_ROOM,
    AdmittedCall,
    ChatWords,
    Tally,
    Tool,
)
from studio.skills.skills import load_skill


class UseSkill(Tool):
    """Load a skill, or a `file` that it names."""

    name: ShortText
    file: Annotated[str, Meta(max_length=4096)] = ""
    part: Position = 1

    words = ChatWords(
        "Reading the skill",
        "Read the skill",
        Tally(20, "used", "skill"),
        subject="name",
        no_subject="",
    )

    async def run(self, call: AdmittedCall) -> str:
        guard, size = call.turn.tool_guard, call.room - NOTE_ROOM
        instead = call.turn.workspace.runtime.instructions().skills
        text = await asyncio.to_thread(load_skill, guard.profile(), self.name, self.file, instead)
        text, end = guard.mask(text), self.part * size
        more = f"\n[There is more: call again with part {self.part + 1}.]"
        return text[end - size : end] + more * (len(text) > end) or "(There is no more.)"


TOOL = UseSkill
