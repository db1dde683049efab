"""Finds the page that a folder is served with."""

import os
from collections.abc import Sequence
from pathlib import Path

from studio.files.visible_files import is_file, is_spelt_exactly, names_in
from studio.runtimes.web.preview.source import PageSource

PAGE = "index.html"


def has_page(folder: Path, source: PageSource) -> bool:
    """Whether the entry page of a source without a dev server can be served."""
    root, names = Path(os.path.realpath(folder)), [name for name in source.page.split("/") if name]
    if source.hosted:
        return is_file(root, names or [PAGE]) and is_spelt_exactly(root, names or [PAGE])
    return is_file(root, names) or page_in(root, names) is not None


def page_in(root: Path, names: Sequence[str]) -> str | None:
    """Find index.html in `root/names`, in any letter case, if it can be served."""
    try:
        spellings = [name for name in names_in(root, names) if name.lower() == PAGE]
    except OSError:
        return None
    for name in sorted(spellings, reverse=True):  # All lower case comes first.
        if is_file(root, [*names, name]):
            return name
    return None
