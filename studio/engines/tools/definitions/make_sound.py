"""The tool that makes sound effects."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct, field

from studio.engines.tools.arguments import BadCall, ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool
from studio.engines.tools.made_files import plain_path, write_made_files
from studio.guard.tool_guard import ToolIntent
from studio.workspace.sounds.presets import (
    MAX_PITCH,
    MAX_SECONDS,
    MIN_SECONDS,
    PRESETS,
    length_of,
    make_wav,
    voices_of,
)

_MAX_MORE = 19


class Sound(Struct):
    path: ShortText
    preset: ShortText
    variation: int = 0
    pitch: float = 0
    seconds: float = 0


class MakeSound(Tool):
    """Write a sound effect as a .wav. Put all other sounds that the game needs in `more`."""

    path: ShortText
    preset: Annotated[ShortText, Meta(description=" ".join(PRESETS))]
    variation: Annotated[int, Meta(description="Each number is another take.")] = 0
    pitch: Annotated[float, Meta(description=f"Semitones, -{MAX_PITCH} to {MAX_PITCH}.")] = 0
    seconds: Annotated[float, Meta(description="Omit for its natural length.")] = 0
    more: Annotated[list[Sound], Meta(max_length=_MAX_MORE)] = field(default_factory=list)

    words = ChatWords("Making sounds", "Made sounds", Tally(50, "made sounds"))
    may_change_game = True
    writes_files = records_itself = True

    def intent(self, name: str) -> ToolIntent:
        first, *others = sounds = self._sounds()
        change = "A new sound: " + ", ".join(sound.preset for sound in sounds)
        more = tuple(sound.path for sound in others)
        return ToolIntent(name, path=first.path, more_paths=more, change=change)

    async def run(self, call: AdmittedCall) -> str:
        files, lengths = {}, []
        for sound in self._sounds():
            recipe = sound.preset, sound.variation, sound.pitch, sound.seconds
            files[sound.path] = await asyncio.to_thread(make_wav, *recipe)
            lengths.append(length_of(voices_of(*recipe)))
        lines = zip(await write_made_files(call, files), lengths, strict=True)
        return "\n".join(f"{line}: {seconds:.2f} s" for line, seconds in lines)

    def _sounds(self) -> list[Sound]:
        """List the sounds with plain paths and presets, or raise BadCall."""
        first = Sound(self.path, self.preset, self.variation, self.pitch, self.seconds)
        sounds = [_checked(sound) for sound in (first, *self.more)]
        if len({sound.path.casefold() for sound in sounds}) < len(sounds):
            raise BadCall("Nothing was done. Give each sound a path of its own.")
        return sounds


def _checked(sound: Sound) -> Sound:
    if (preset := sound.preset.strip().lower()) not in PRESETS:
        why = f"There is no preset {sound.preset!r}. They are: {', '.join(PRESETS)}"
    elif not abs(sound.pitch) <= MAX_PITCH:
        why = f"`pitch` goes from -{MAX_PITCH} to {MAX_PITCH} semitones"
    elif sound.seconds and not MIN_SECONDS <= sound.seconds <= MAX_SECONDS:
        why = f"`seconds` goes from {MIN_SECONDS:g} to {MAX_SECONDS:g}"
    else:
        path = plain_path(sound.path, ".wav")
        return Sound(path, preset, sound.variation, sound.pitch, sound.seconds)
    raise BadCall(f"Nothing was done. {why}.")


TOOL = MakeSound
