"""Where skills, slash commands and attachments are kept, and how they are read.

A path that a profile names may lie where an agent can write. So no link is followed on the way to
it, and nothing waits on a FIFO. The studio's own folders may hold links, as dotfile managers make.
"""

import os
import stat
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from studio.base.config.config_files import ConfigError, decoded
from studio.base.paths import config_file
from studio.base.resources import resource
from studio.base.text import with_unix_line_ends
from studio.guard.profiles import Profile
from studio.guard.profiles.folders import folder_of
from studio.guard.profiles.profile import SOURCES

Kind = Literal["skills", "commands"]

MAX_BYTES = 128 * 1024  # Of one file: more than most models could take in.
_MAX_ENTRIES = 200  # Of one folder. Each is read before every turn.


class SkillFolder(NamedTuple):
    source: str
    """One of SOURCES, or "folder"."""
    folder: Path


class SkillProblem(NamedTuple):
    """Something that was left out. It stops nothing else."""

    name: str
    path: Path
    why: str

    def __str__(self) -> str:
        return f"{self.path} cannot be used: {self.why}."


def problem(name: str, path: Path, error: OSError | ConfigError) -> SkillProblem:
    return SkillProblem(name, path, str(error.strerror if isinstance(error, OSError) else error))


def own_folder(kind: Kind, profile: str | None) -> Path:
    """Return a profile's folder of this kind, or with no profile the shared one."""
    return config_file(kind) if profile is None else folder_of(profile) / kind


def places(kind: Kind, profile: Profile) -> list[SkillFolder]:
    """List the folders that a profile reads. Where a name is in several, the last one counts."""
    given = profile.skills if kind == "skills" else profile.commands
    found = [SkillFolder("shipped", resource(kind))] if "shipped" in given else []
    found += [SkillFolder("shared", own_folder(kind, None))] if "shared" in given else []
    found += [SkillFolder("folder", Path(each)) for each in given if each not in SOURCES]
    return found + ([SkillFolder("profile", own_folder(kind, profile.name))] * ("profile" in given))


def entries(place: SkillFolder, problems: list[SkillProblem]) -> list[Path]:
    """List a folder's visible entries, and add to `problems` what goes wrong."""
    try:
        names = sorted(name for name in os.listdir(place.folder) if not name.startswith("."))
    except OSError as error:
        if place.source == "folder" or not isinstance(error, FileNotFoundError):
            problems.append(problem("", place.folder, error))
        return []
    if len(names) > _MAX_ENTRIES:
        problems.append(
            SkillProblem("", place.folder, f"only its first {_MAX_ENTRIES} entries count")
        )
    return [place.folder / name for name in names[:_MAX_ENTRIES]]


def real_path(path: Path, *, trusted: bool) -> Path:
    """Resolve a path. Unless it is `trusted`, raise ConfigError if a link is on the way.

    The home folder and the top of the disk may be links on any path.
    """
    real = Path(os.path.realpath(path))
    if not trusted:
        path = Path(os.path.normpath(path))
        top = Path.home() if path.is_relative_to(Path.home()) else Path(*path.parts[:2])
        if real != Path(os.path.realpath(top), path.relative_to(top)):
            raise ConfigError("a link is on the way to it; name the real path")
    return real


def read_file(path: Path, *, trusted: bool) -> str:
    """Read a text file, through no link unless it is `trusted`. Raises OSError and ConfigError."""
    real = path if trusted else real_path(path, trusted=False)
    before = real.stat(follow_symlinks=trusted)
    if not stat.S_ISREG(before.st_mode):
        raise ConfigError("it is not an ordinary file")
    flags = getattr(os, "O_NONBLOCK", 0) | (0 if trusted else getattr(os, "O_NOFOLLOW", 0))
    with open(real, "rb", opener=lambda name, how: os.open(name, how | flags)) as file:
        is_same = os.path.samestat(before, os.fstat(file.fileno()))
        if not trusted and not (is_same and real_path(path, trusted=False) == real):
            raise ConfigError("it changed while it was opened")
        return text_in(file)


def text_in(file: BinaryIO, limit: int = MAX_BYTES) -> str:
    """Read an open file as text, with Unix line ends. Raises ConfigError."""
    data = file.read(limit + 1)
    if len(data) > limit:
        raise ConfigError(f"it is larger than {limit // 1024} KiB")
    text = decoded(data)
    if "\0" in text:
        raise ConfigError("it is not text saved as UTF-8")
    return with_unix_line_ends(text)
