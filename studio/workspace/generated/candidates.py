"""Keeps a game's latest generated pictures outside it, so that none that was paid for is lost."""

import contextlib
from pathlib import Path

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.paths import data_folder
from studio.pictures.finishing import Finished

KEPT = 24  # For each game, at up to about 3 MB each.
_VERSION = "1"


class Candidate(msgspec.Struct, frozen=True):
    number: int
    """Counts up from 1 in each game."""
    prompt: str
    model: str
    picture: Finished

    @property
    def about(self) -> str:
        picture = self.picture
        words = f"{picture.width}×{picture.height}"
        if picture.frames > 1:
            words = f"{picture.frames} frames of {words} in one row"
        return words + ", not cut out, as its background is not plain" * picture.kept_background


class Candidates:
    """One game's candidates. Every method blocks."""

    def __init__(self, game_id: str) -> None:
        self._folder = data_folder("candidates", game_id, _VERSION)

    def add(self, prompt: str, model: str, picture: Finished) -> Candidate:
        while True:  # The agent and the creator may both be making pictures.
            number = max(numbers := self._numbers(), default=0) + 1
            with contextlib.suppress(FileExistsError):
                self._path(number).touch(exist_ok=False)
                break
        candidate = Candidate(number, prompt, model, picture)
        write_whole(self._path(number), msgspec.msgpack.encode(candidate))
        for old in numbers[KEPT - 1 :]:
            self._path(old).unlink(missing_ok=True)
        return candidate

    def get(self, number: int) -> Candidate | None:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._path(number).read_bytes(), type=Candidate)
        return None

    def latest_first(self) -> list[Candidate]:
        return [each for each in map(self.get, self._numbers()) if each]

    def _numbers(self) -> list[int]:
        stems = (path.stem for path in self._folder.glob("*.msgpack"))
        return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.msgpack"
