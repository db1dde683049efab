"""Gathers a page kit, and saves it. Only the picture worker decodes a picture of the game."""

import asyncio
import itertools
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.records.recording import Recording
from studio.base.temp_files import temporary_directory
from studio.pictures.film import FittedPicture, FitToSize
from studio.pictures.worker import PictureWorker, run_job
from studio.runtimes.interface import OnProgress
from studio.share.page_kit import texts
from studio.share.page_kit.clip import Clip, clip_of_check, clip_of_play
from studio.share.page_kit.scenes import Shot, visit
from studio.workspace.workspace import Workspace

COVER_SIZE = (630, 500)  # What itch.io recommends.
MAX_COVER_BYTES = 50 << 20


class Cover(NamedTuple):
    name: str
    picture: FittedPicture


@dataclass
class Kit:
    screenshots: list[Shot]
    covers: list[Cover]
    """To choose from. Each has itch.io's size."""
    clip: Clip
    """Without a GIF, its `about` says why."""
    description: str
    credits: str
    about_ai: str

    @property
    def best_cover(self) -> int:
        """Take the title screen, unless it is far plainer than another, going by size as PNG."""
        sizes = [len(each.picture.png) for each in self.covers]
        return 0 if 2 * sizes[0] >= max(sizes) else sizes.index(max(sizes))


async def gather(
    workspace: Workspace, film: str | Recording | None, on_progress: OnProgress, *, by_agent: bool
) -> Kit:
    """Play the game for its kit. `film` is a recording, a check's name, "" for any, or None."""
    game, mask = workspace.game, workspace.access.mask
    screenshots: list[Shot] = []
    covers: list[Cover] = []
    clip = Clip(b"", "You did not ask for one.")
    on_progress("Taking screenshots", "")
    with temporary_directory() as folder:
        words, shots = await visit(workspace, folder)
        async with PictureWorker() as worker:
            for shot in shots:
                cover = await worker.run(FitToSize(shot.png, *COVER_SIZE, fills=True))
                if not cover.is_flat and all(cover != each.picture for each in covers):
                    screenshots.append(shot)
                    covers.append(Cover(mask(shot.name), cover))
            if not covers:
                message = "The game showed nothing but a flat colour, so it has no pictures yet."
                raise StudioError(message, "Ask the agent to fix that.", code="playtest_failed")
            on_progress("Filming", "")
            try:
                if isinstance(film, Recording):
                    clip = await clip_of_play(workspace, film, worker, folder)
                elif film is not None:
                    clip = await clip_of_check(workspace, film, worker, folder)
            except StudioError as error:  # The rest of the kit is of use without it.
                clip = Clip(b"", str(error))
    description = await asyncio.to_thread(texts.description, game, words)
    credits = await asyncio.to_thread(texts.credits, game.folder)
    answers = await asyncio.to_thread(texts.ai_answers, game, by_agent=by_agent)
    about_ai = texts.answers_in_words(answers)
    return Kit(screenshots, covers, clip, mask(description), mask(credits), about_ai)


async def cover_from(path: Path) -> Cover:
    """Make a cover of the creator's own picture."""
    data = await asyncio.to_thread(_read_picture, path)
    return Cover(path.name, await run_job(FitToSize(data, *COVER_SIZE, fills=True)))


def save(kit: Kit, cover: Cover, place: Path) -> Path:
    """Save the kit as a new folder, whose name gets a number if it is taken. It blocks."""
    words = {"description": kit.description, "credits": kit.credits, "ai-answers": kit.about_ai}
    files = {"cover.png": cover.picture.png, "play.gif": kit.clip.gif}
    files |= {f"screenshot-{at}.png": each.png for at, each in enumerate(kit.screenshots, 1)}
    files |= {
        f"{name}.txt": f"{text}\n".encode(errors="replace") for name, text in words.items() if text
    }
    place = Path(os.path.abspath(place))
    numbered = (Path(f"{place}-{number}") for number in itertools.count(2))
    free = next(each for each in itertools.chain([place], numbered) if not os.path.lexists(each))
    try:
        free.parent.mkdir(parents=True, exist_ok=True)
        with temporary_directory(".page-kit-", free.parent) as holder:
            (draft := Path(holder, "kit")).mkdir()
            for name in filter(files.get, files):
                (draft / name).write_bytes(files[name])
            draft.rename(free)
    except OSError as error:
        message = f"{free} could not be written: {error.strerror}."
        raise StudioError(message, "Choose another place.", code="not_written") from None
    return free


def _read_picture(path: Path) -> bytes:
    try:
        found = path.stat()
        if stat.S_ISREG(found.st_mode) and found.st_size <= MAX_COVER_BYTES:
            return path.read_bytes()
        why = f"it is not a file of up to {MAX_COVER_BYTES >> 20} MB"
    except OSError as error:
        why = str(error.strerror)
    raise StudioError(f"{path.name} cannot be a cover: {why}.", code="bad_picture")
