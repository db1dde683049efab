"""Puts names and failures into words for the creator."""

import contextlib
import errno
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import msgspec

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.games.checkpoints.authorship import UnsureVersion
from studio.games.checkpoints.storage.store_folder import Damaged

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
BRING_BACK = "The Changes tab can bring it back."

_NAMED = 3  # More would make the sentence hard to read.
_NAMED_IN_A_FOLDER = 20


def some_paths(paths: Sequence[str]) -> str:
    named = ", ".join(map(whole_text, paths[:_NAMED]))
    return named if len(paths) <= _NAMED else f"{named} and {len(paths) - _NAMED} more"


def by_folder(paths: Iterable[str]) -> list[str]:
    """Make paths fit to show. Many in one folder, or at the top with one ending, share a name."""
    groups = defaultdict[str, list[str]](list)
    for path in paths:
        groups[_group_of(path)].append(path)
    shown = []
    for group, inside in groups.items():
        is_many = len(inside) > _NAMED_IN_A_FOLDER
        name = f"{posixpath.commonpath(inside)}/" if is_many and "/" in group else group
        shown += [f"{name} ({len(inside):,} files)"] if is_many else inside
    return list(map(whole_text, shown))


def among_shown(paths: Iterable[str], shown: Collection[str]) -> list[str]:
    """List the paths that `by_folder` has named in `shown`, alone or with their group."""
    groups = {_group_of(each.rpartition(" (")[0]) for each in shown if each.endswith(" files)")}
    return [p for p in paths if (text := whole_text(p)) in shown or _group_of(text) in groups]


def _group_of(path: str) -> str:
    top, slash, _ = path.partition("/")
    return top + slash if slash else "*" + posixpath.splitext(path)[1]


def unsure_words(versions: Sequence[UnsureVersion]) -> str:
    """Name the files that a rewind takes back, though the creator may have saved them."""
    paths = some_paths(by_folder(dict.fromkeys(each.path for each in versions)))
    return (
        f"Changed while a command ran: {paths}. That counts as the agent’s work and goes back, "
        "even if you saved it then in another program."
    )


def no_room() -> StudioError:
    return StudioError(
        "The disk is too full to save a checkpoint of the game. Its files are as they were.",
        "Make room on the disk that holds the studio’s data, and try again.",
        code="checkpoints_unusable",
    )


def not_held(paths: Sequence[str]) -> StudioError:
    return StudioError(
        f"A checkpoint cannot hold {some_paths(paths)}, so this could not be undone.",
        "Use Show folder, and change it there.",
    )


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn a failure of the store into a StudioError."""
    try:
        yield
    except (Damaged, msgspec.DecodeError) as error:
        raise StudioError(
            "Some of this game’s saved checkpoint data is damaged or missing.",
            "Try again, or choose another checkpoint.",
            code="checkpoints_damaged",
        ) from error
    except OSError as error:
        if error.errno in NO_ROOM:
            raise no_room() from error
        raise StudioError(
            f"The game’s checkpoints could not be read or written: {error.strerror or error}.",
            "Check that the studio’s data folder is writable and that its disk has room.",
            code="checkpoints_unusable",
        ) from error
