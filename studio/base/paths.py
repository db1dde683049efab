"""Where things are kept on this computer."""

import os
from pathlib import Path

from studio.sandbox.host.locations import locations, make_private_folder

ATTACHMENTS = "attachments"  # In a game: the files that came with messages.
ART_CREDITS = "ART-CREDITS.txt"  # In a game: whose art it uses. Every export carries it.
ART_STYLE = "art-style.json"  # In a game: what its generated pictures are to look like.
OWN_TOOLS = "agent-tools"
CHECKPOINT_LOG = "log.jsonl"  # Among a game's checkpoints: a line for each.
OPEN_STEPS = "running"  # Among a game's checkpoints: a note for each step that is not recorded yet.
REWIND_JOURNAL = "rewind.json"  # Among a game's checkpoints, while its files are half restored.


def config_file(name: str) -> Path:
    return Path(locations().config, name)


def data_folder(*parts: str) -> Path:
    """Return a folder of the studio's data, made if missing. No sandboxed process can see it."""
    return Path(make_private_folder(str(Path(locations().data, *parts))))


def real_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
