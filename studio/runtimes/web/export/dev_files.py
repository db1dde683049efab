"""Leaves out the files that belong to making a game, and not to playing it."""

import posixpath
import re

from studio.base.paths import ART_STYLE, ATTACHMENTS, OWN_TOOLS
from studio.base.records.checks import CHECKS_FOLDER
from studio.runtimes.web.build.source_text import CODE, addresses_in, is_one_of, read_text
from studio.runtimes.web.export.file_filter import FileSelection

_DEV_FILES = re.compile(
    r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?"
    rf"|{re.escape(ART_STYLE)}"
    r"|(agents|claude|gemini|notes)(\.local)?\.md|.*\.(env|log|check\.js)",
    re.IGNORECASE,
)
_FOLDERS = (f"{ATTACHMENTS}/", f"{OWN_TOOLS}/", f"{CHECKS_FOLDER}/")
_REASON = "It is for making the game, and may hold something private."


def leave_out_dev_files(selection: FileSelection) -> None:
    """Leave out the development files, but for those that the game's code names."""
    dev_files = set(filter(_is_dev_file, selection.files))
    for path in selection.files:
        if dev_files and is_one_of(path, CODE) and not path.startswith(f"{CHECKS_FOLDER}/"):
            text = read_text(selection.root, selection.files[path].real).content
            named = set(map(posixpath.basename, addresses_in(text)))
            dev_files = {each for each in dev_files if posixpath.basename(each) not in named}
    for path in dev_files:
        selection.leave_out(path, "papers", _REASON)


def _is_dev_file(path: str) -> bool:
    return path.startswith(_FOLDERS) or bool(_DEV_FILES.fullmatch(posixpath.basename(path)))
