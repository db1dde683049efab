"""What itch.io takes in a web game's zip: https://itch.io/docs/creators/html5"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

from studio.base.errors import StudioError
from studio.base.sizes import size_words
from studio.files.game_files import upwards
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import FailedCheck

MB = 10**6  # itch.io does not say which megabyte it means, and this is the stricter one.
MAX_FILES = 1000
MAX_PATH = 240
MAX_FILE_BYTES = 200 * MB
MAX_BYTES = 500 * MB

# Up to here a zip may still serve another site, or itch.io with a limit raised on request.
REFUSED_FILES = 20 * MAX_FILES
REFUSED_BYTES = 4 * MAX_BYTES


def refuse_if_far_too_big(count: int, size: int, largest: str) -> None:
    if count > REFUSED_FILES:
        excess = f"over {REFUSED_FILES:,} files, and itch.io takes {MAX_FILES:,}"
    elif size > REFUSED_BYTES:
        excess = (
            f"over {size_words(REFUSED_BYTES)} of files, and itch.io takes "
            f"{size_words(MAX_BYTES)}. The largest so far is {some_paths([largest])}"
        )
    else:
        return
    raise StudioError(
        f"The game has {excess}.",
        "Move the files that it does not use out of its folder.",
        code="too_big",
    )


def check_limits(sizes: Mapping[str, int]) -> Iterator[FailedCheck]:
    if len(sizes) > MAX_FILES:
        message = f"The game has {len(sizes):,} files, and itch.io takes {MAX_FILES:,}."
        yield FailedCheck("too_many_files", message)
    if (total := sum(sizes.values())) > MAX_BYTES:
        message = f"The game is {size_words(total)}, more than itch.io’s {size_words(MAX_BYTES)}."
        yield FailedCheck("too_large", message)
    if large := [path for path, size in sizes.items() if size > MAX_FILE_BYTES]:
        message = f"itch.io takes no file over {size_words(MAX_FILE_BYTES)}: {some_paths(large)}."
        yield FailedCheck("file_too_large", message)
    if long := [f"{path[:40]}…{path[-30:]}" for path in sizes if len(path) > MAX_PATH]:
        message = f"itch.io takes no path over {MAX_PATH} characters: {some_paths(long)}."
        yield FailedCheck("path_too_long", message)
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for path in {each for file in sizes for each in upwards(file)}:
        above, _, name = path.rpartition("/")
        spellings[f"{above}/{folded(name)}"].add(path)
    if alike := sorted(" and ".join(sorted(each)) for each in spellings.values() if len(each) > 1):
        yield FailedCheck(
            "names_collide",
            "These names differ only in letter case or in how an accent is stored, so one replaces "
            f"the other on Windows or a Mac: {some_paths(alike)}.",
        )


def folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
