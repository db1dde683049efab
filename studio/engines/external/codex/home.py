"""Keeps Codex's home free of settings, as its commands can write there.

Flags override a setting but cannot take one away, such as an added MCP server, or a rule that lets
a command run unasked. So each place that Codex reads settings from is emptied, and then read-only.
"""

import contextlib
import os
import secrets
import shutil
import stat
from pathlib import Path

from studio.base.errors import StudioError

_EMPTY_FILES = ("config.toml", ".env", "AGENTS.md", "AGENTS.override.md")
_EMPTY_FOLDERS = ("rules", "skills")
# Read only as it starts. An empty one is not valid.
_ABSENT = ("environments.toml", "managed_config.toml", "models_cache.json")


def tidy_home(home: Path) -> list[Path]:
    """Empty the home's settings, and return the paths to make read-only.

    What is already empty is left alone: another chat may be using it.
    """
    try:
        for name in _ABSENT:
            _discard(home / name)
        for path in (home / name for name in _EMPTY_FILES):
            if not _is_empty(path, is_folder=False):
                _discard(path)
                with contextlib.suppress(FileExistsError):
                    path.touch(exist_ok=False)
        for path in (home / name for name in _EMPTY_FOLDERS):
            if not _is_empty(path, is_folder=True):
                _discard(path)
                path.mkdir(exist_ok=True)
    except OSError as error:
        raise StudioError(
            f"Codex was not started, as its folder {home} cannot be tidied: {error.strerror}.",
            "Check that you can change that folder, or delete it.",
            code="agent_home",
        ) from None
    return [home / name for name in (*_EMPTY_FILES, *_EMPTY_FOLDERS)]


def _is_empty(path: Path, *, is_folder: bool) -> bool:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        status = path.lstat()
        if is_folder:
            return stat.S_ISDIR(status.st_mode) and not os.listdir(path)
        is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
        return is_plain and status.st_size == 0 and os.access(path, os.R_OK)
    return False


def _discard(path: Path) -> None:
    """Delete a path. It is renamed first, which works even on a folder made hard to delete."""
    aside = path.with_name(f"discarded-{secrets.token_hex(8)}")
    with contextlib.suppress(FileNotFoundError):
        path.rename(aside)
        if stat.S_ISDIR(aside.lstat().st_mode):
            shutil.rmtree(aside, ignore_errors=True)
        else:
            aside.unlink()
