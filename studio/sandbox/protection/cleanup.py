"""Undoes what a run must not leave behind, given its journal entry."""

import contextlib
import os
import stat
from collections.abc import Iterator

from ..policy.paths import join, parent
from ..results import Violation
from . import git, quarantine
from .names import AGENT_SETTINGS, NameIndex, games_under
from .record import GameRecord, RunRecord
from .safe_dirs import open_parent, restore_access, unlock_tree


def clean_up(record: RunRecord, others: list[RunRecord], index: NameIndex) -> list[Violation]:
    """Quarantine what a run planted, restore links and remove placeholders.

    `others` are the runs that are still live. One failure never stops the rest.
    """
    found = []
    for game, game_record in list(record.games.items()):
        if game_record.inode and _inode(game) != game_record.inode:
            if renamed := _find_renamed(game, game_record):
                record = record.moved(game, renamed)
                others = [other.moved(game, renamed) for other in others]
            else:
                detail = f"{game} was moved or deleted during the run, so it could not be checked."
                found.append(Violation("protection", game, detail))
    steps = [(link, _restore_link(link, text)) for link, text in record.links.items()]
    games = dict(record.games)
    if record.games_root:
        restore_access(record.games_root)
        for game in games_under(record.games_root):
            games.setdefault(game, GameRecord())
    steps += [
        (game, _clean_up_game(game, game_record, others, index))
        for game, game_record in games.items()
    ]
    for path, step in steps:
        try:
            for violation in step:
                found.append(violation)
        except OSError as error:
            detail = f"{path} could not be checked after the run: {error.strerror}."
            found.append(Violation("protection", path, detail))
    remove_placeholders(record, others)
    return found


def remove_placeholders(record: RunRecord, others: list[RunRecord]) -> None:
    """Remove a run's placeholders, but for those that the live `others` use."""
    in_use = {path for other in others for path in other.placeholders}
    for path in sorted(set(record.placeholders) - in_use, reverse=True):
        _remove_placeholder(path)


def is_untouched(record: RunRecord, index: NameIndex) -> bool:
    """Say whether `clean_up` will surely have nothing to do but remove placeholders."""
    try:
        return not (record.links or record.games_root) and all(
            game_record.git_folder is None
            and _inode(game) == game_record.inode
            and all(join(game, name) in game_record.trusted for name in index.protected_in(game))
            for game, game_record in record.games.items()
        )
    except OSError:
        return False


def _inode(path: str) -> int | None:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return None


def _find_renamed(game: str, game_record: GameRecord) -> str | None:
    """Find a game by its inode after a rename, or after a `chmod` above it hid it."""
    restore_access(game)
    with contextlib.suppress(OSError):
        beside = (join(parent(game), name) for name in os.listdir(parent(game)))
        return next((path for path in beside if _inode(path) == game_record.inode), None)
    return None


def _clean_up_game(
    game: str, game_record: GameRecord, others: list[RunRecord], index: NameIndex
) -> Iterator[Violation]:
    if not os.access(game, os.R_OK | os.X_OK):
        restore_access(game)
    if not git.is_folder(game):
        return
    # What an earlier run made is left for that run to answer for, while it lives.
    siblings = [other.games[game] for other in others if game in other.games]
    theirs = {p for p in game_record.inherited if any(p not in each.inherited for each in siblings)}
    known = theirs.union(game_record.trusted)
    folder, dot_git = game_record.git_folder, join(game, ".git")
    for name in index.protected_in(game) if game_record.can_write else ():
        path = join(game, name)
        if path == dot_git and path not in game_record.trusted and git.is_folder(path):
            folder = path
        elif path not in known:
            yield _quarantine(
                path, git.CONTROL if name.upper() in (".GIT", "HEAD") else AGENT_SETTINGS
            )
    if folder:
        if os.getuid() != 0:  # Root is not stopped by a mode that hides a hook from the search.
            _unlock_repository(folder)
        for control in git.control_files(folder):
            if control not in known:
                for path, replacement in git.dangers(control):
                    yield _quarantine(path, git.CONTROL, replacement)


def _unlock_repository(folder: str) -> None:
    restore_access(folder)
    for name in ("hooks", "modules", "worktrees"):
        if git.is_folder(join(folder, name)):
            unlock_tree(join(folder, name))


def _quarantine(path: str, reason: str, replacement: str | None = None) -> Violation:
    try:
        item = quarantine.take(path, replaced=replacement is not None)
        if replacement is not None:
            with open_parent(path) as (parent_fd, name):
                fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=parent_fd)
                with open(fd, "w", encoding="utf-8") as file:
                    file.write(replacement)
    except OSError as error:
        detail = f"{path} appeared and could not be quarantined: {error.strerror}. Delete it."
        return Violation("protection", path, detail)
    detail = f"{path} was moved to quarantine: {reason}."
    return Violation("quarantine", path, detail, item.id)


def _restore_link(link: str, text: str) -> Iterator[Violation]:
    with contextlib.suppress(OSError):
        if os.readlink(link) == text:
            return
    if os.path.lexists(link):
        yield _quarantine(link, "it replaced a protected link")
    restore_access(link)
    with open_parent(link) as (parent_fd, name):
        os.symlink(text, name, dir_fd=parent_fd)


def _remove_placeholder(path: str) -> None:
    """Remove a placeholder if it is empty. Anything in one came from outside the sandbox."""
    try:
        with open_parent(path) as (parent_fd, name):
            status = os.lstat(name, dir_fd=parent_fd)
            if stat.S_ISDIR(status.st_mode):
                os.rmdir(name, dir_fd=parent_fd)
            elif stat.S_ISREG(status.st_mode) and status.st_size == 0:
                os.unlink(name, dir_fd=parent_fd)
    except PermissionError:
        if restore_access(path):
            _remove_placeholder(path)
    except OSError:
        pass
