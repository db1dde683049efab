"""Plays a game for its page: takes pictures of its scenes, and reads what its title screen says."""

import asyncio
import contextlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.errors import StudioError
from studio.base.records.play import Step, StepResult
from studio.base.text import one_line
from studio.runtimes.playing.steps import NO_PICTURES
from studio.runtimes.session import Player
from studio.workspace.workspace import Workspace

MAX_SCENES, MAX_CONTROLS = 7, 12

# A starter has its tagline in #message, and each control as <kbd>keys</kbd>meaning.
_WORDS = """({
  title: document.title,
  tagline: document.querySelector("meta[name=description]")?.content
    ?? document.querySelector("body:has(#help kbd) #message")?.textContent ?? "",
  controls: [...document.querySelectorAll("kbd")].map((key) => {
    const parts = [...key.parentNode.childNodes].map((part) => part.textContent);
    return parts.join(parts.length === 2 && key.nextSibling ? ": " : " ");
  }),
})"""
_NAMES_A_CONTROL = re.compile(
    r"(?i)\b(arrows?|wasd|space(bar)?|click|tap|press|drag|swipe)\b|[←↑→↓]"
)


class GameTexts(msgspec.Struct, frozen=True):
    """A game's title, tagline and controls. All come from the game, and are untrusted."""

    title: str = ""
    tagline: str = ""
    controls: tuple[str, ...] = ()


class Shot(NamedTuple):
    name: str
    png: bytes


async def visit(workspace: Workspace, folder: Path) -> tuple[GameTexts, list[Shot]]:
    """Picture the start and some scenes. A game that offers none is play-tested for pictures."""
    session, target = await workspace.live.ready_to_play()
    async with session.player(target) as player:
        if (started := await player.start("desktop", folder)).is_over and started.failure:
            why = workspace.access.mask(started.failure.message)
            raise StudioError(f"The game does not start: {why}", code="playtest_failed")
        opened = await player.step(Step("wait", seconds=1), folder)
        words = _words(await player.step(Step("evaluate", text=_WORDS), folder), opened.text)
        shots = await _picture(player, "The start", folder)
        for scene in _spread(opened.scenes):
            entered = await player.step(Step("scene", text=scene), folder)
            if not entered.failure:
                entered = await player.step(Step("wait", seconds=1), folder)
            if entered.is_over:
                break
            if not entered.failure:
                shots += await _picture(player, one_line(scene), folder)
    if not opened.scenes:
        played = (await workspace.live.play(folder)).screenshots[-MAX_SCENES:]
        shots += [Shot(f"Playing {at}", await _read(path)) for at, path in enumerate(played, 1)]
    return words, shots


def _spread(scenes: tuple[str, ...]) -> list[str]:
    count = min(len(scenes), MAX_SCENES)
    return [scenes[number * len(scenes) // count] for number in range(count)]


async def _picture(player: Player, name: str, folder: Path) -> list[Shot]:
    taken = await player.step(Step("picture"), folder)
    if taken.failure == NO_PICTURES:
        raise StudioError(f"The page kit cannot be made here. {NO_PICTURES.message}")
    return [Shot(name, await _read(each.path)) for each in taken.pictures[:1]]


async def _read(path: str) -> bytes:
    return await asyncio.to_thread(Path(path).read_bytes)


def _words(asked: StepResult, on_screen: str) -> GameTexts:
    found = GameTexts()
    with contextlib.suppress(msgspec.DecodeError):  # Only a web page answers.
        found = msgspec.json.decode(asked.value or "{}", type=GameTexts)
    controls: Iterable[str] = found.controls or filter(
        _NAMES_A_CONTROL.search, on_screen.splitlines()
    )
    lines = tuple(dict.fromkeys(" ".join(one_line(each).split())[:200] for each in controls))
    return GameTexts(one_line(found.title)[:200], one_line(found.tagline), lines[:MAX_CONTROLS])
