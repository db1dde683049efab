"""Leaves out the files that belong to making a game, and not to playing it."""

import posixpath
import re

from studio.base.paths import ATTACHMENTS, OWN_TOOLS
from studio.runtimes.web.build.source_text import CODE, addresses_in, is_one_of, read_text
from studio.runtimes.web.export.file_filter import Choice

_PAPERS = re.compile(
    r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?"
    r"|(agents|claude|gemini|notes)(\.local)?\.md|.*\.(env|log)",
    re.IGNORECASE,
)
_FOLDERS = (f"{ATTACHMENTS}/", f"{OWN_TOOLS}/")
_REASON = "It is for making the game, and may hold something private."


def leave_out_papers(choice: Choice) -> None:
    """But for those that the game's code names."""
    papers = set(filter(_is_paper, choice.files))
    for path in choice.files:
        if papers and is_one_of(path, CODE):
            text = read_text(choice.root, choice.files[path].real).content
            named = set(map(posixpath.basename, addresses_in(text)))
            papers = {each for each in papers if posixpath.basename(each) not in named}
    for path in papers:
        choice.leave_out(path, "papers", _REASON)


def _is_paper(path: str) -> bool:
    return path.startswith(_FOLDERS) or bool(_PAPERS.fullmatch(posixpath.basename(path)))
