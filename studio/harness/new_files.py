"""Adds several new files to the game: all of them, or none."""

import base64
import contextlib
import os
from collections.abc import Mapping

from .file_tools import FileToolContext, Result
from .text_file import ToolError


def add_files(context: FileToolContext, files: Mapping[str, str]) -> Result:
    """Write each path's content, which is in Base64. No file is replaced."""
    if taken := [path for path in files if os.path.lexists(path)]:
        raise ToolError(f"Nothing was written, because {taken[0]} exists already.")
    with contextlib.ExitStack() as undo:
        for path, content in files.items():
            _make_folder(os.path.dirname(path), undo)
            with open(path, "xb") as file:
                undo.callback(os.unlink, path)
                file.write(base64.b64decode(content))
        undo.pop_all()
    return {"text": f"Added {len(files)} files."}


def _make_folder(path: str, undo: contextlib.ExitStack) -> None:
    if path and not os.path.isdir(path):
        _make_folder(os.path.dirname(path), undo)
        os.mkdir(path)
        undo.callback(os.rmdir, path)
