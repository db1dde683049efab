"""Whether new games can be made in the games folder. The probe leaves nothing behind."""

import errno
import os
import shutil
import stat
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.temp_files import draft_in
from studio.setup.problems import Problem, Remedy, ReportProgress

LEAST_FREE_MB = 50  # A starter with its packages, near enough.

_STILL = "Until then no new game can be made. Games in other folders still open."
_ELSEWHERE = Remedy("Or choose another folder in the window.")


def find_folder_problem(root: Path, *, must_exist: bool) -> Problem | None:
    """Check that `root` can be written and has room.

    It blocks. A folder that need not exist is made with the first game.
    """
    place = root
    if not must_exist:
        place = next(each for each in (root, *root.parents) if os.path.lexists(each))
    if not os.path.isdir(place):
        return _missing(root, place)
    try:
        # Not `tempfile`, which on Windows tries a forbidden folder two billion times.
        with draft_in(place, ".playpen-") as probe, probe.open("xb", buffering=0) as file:
            file.write(bytes(4096))
        free = shutil.disk_usage(place).free // 10**6
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            return _read_only(root, place, error)
        free = 0
    if free >= LEAST_FREE_MB:
        return None
    return Problem(
        "games",
        "games_disk_full",
        "The disk for your games is full",
        f"{root} has {free} MB free, and a game needs at least {LEAST_FREE_MB} MB. {_STILL}",
        (Remedy("Delete some files or empty the trash, then check again."), _ELSEWHERE),
    )


def _missing(root: Path, place: Path) -> Problem:
    async def make(_: ReportProgress) -> None:
        try:
            root.mkdir()
        except OSError as error:
            raise StudioError(
                f"It could not be made: {error.strerror}.", code="fix_failed"
            ) from None

    if os.path.exists(place):
        why, remedy = f"{place} is a file, not a folder.", Remedy("Rename that file.")
    elif not os.path.lexists(root) and root.parent.is_dir():
        why = f"{root} has been moved or deleted."
        remedy = Remedy("Make it again", action=make, about="It will be empty.")
    else:
        why, remedy = f"{root} cannot be reached.", Remedy("If it is on a drive, plug that in.")
    title = "Your games folder is missing"
    return Problem("games", "games_folder_missing", title, f"{why} {_STILL}", (remedy, _ELSEWHERE))


def _read_only(root: Path, place: Path, error: OSError) -> Problem:
    async def unlock(_: ReportProgress) -> None:
        try:
            place.chmod(stat.S_IMODE(place.stat().st_mode) | stat.S_IRWXU)
        except OSError as refusal:
            raise StudioError(f"That was refused: {refusal.strerror}.", code="fix_failed") from None

    is_mine = hasattr(os, "getuid") and place.stat().st_uid == os.getuid()
    if error.errno == errno.EACCES and is_mine and place == root:
        remedy = Remedy("Make it writable", action=unlock, about="For you alone.")
    else:
        remedy = Remedy("Ask whoever looks after that folder or drive to let you write there.")
    return Problem(
        "games",
        "games_folder_read_only",
        "Your games folder can’t be written to",
        f"Nothing can be saved in {root}. {_STILL}",
        (remedy, _ELSEWHERE),
        str(error.strerror),
    )
