"""A game's own AGENTS.md and CLAUDE.md, which every engine gets as instructions."""

import contextlib
import itertools
import os
from pathlib import Path

from studio.base.config.config_files import ConfigError
from studio.files.visible_files import open_file
from studio.games.access.restrictions import Restrictions
from studio.skills.locations import text_in

_NAMES = ("agents.md", "claude.md")
_MAX_BYTES = 256 * 1024
_MAX_ENTRIES = 5000


def game_instructions(game: Path, restrictions: Restrictions) -> str:
    """Read them, leaving out a file that the creator's rules hide or that repeats another."""
    root, texts = Path(os.path.realpath(game)), []
    with contextlib.suppress(OSError), os.scandir(root) as entries:
        names = [entry.name for entry in itertools.islice(entries, _MAX_ENTRIES)]
        for name in sorted((each for each in names if each.lower() in _NAMES), key=str.lower):
            if not restrictions.hides(root / name):
                with contextlib.suppress(OSError, ConfigError), open_file(root, [name]) as file:
                    texts.append(text_in(file, _MAX_BYTES).strip())
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
