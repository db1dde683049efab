"""The parts of a git repository that decide which programs git runs."""

import os
from collections.abc import Iterator

from ..policy.file_policy import FilePolicy
from ..policy.paths import Disk, Kind, inside, inside_any, join, parent, read_small
from . import git_config

READ_ONLY = "the repository's history is read-only for this command"
CONTROL = "git runs what it says, outside the sandbox"

_CONTROL_NAMES = ("hooks", "config", "config.worktree", "commondir", "gitdir")
_MAX_INCLUDES = 10  # Git's own limit on their depth.


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def control_files(folder: str) -> list[str]:
    """List the control files of a repository, its worktrees and its submodules."""
    found, repositories = [], [folder]
    while repositories:
        repository = repositories.pop()
        found += [p for name in _CONTROL_NAMES if os.path.lexists(p := join(repository, name))]
        # A submodule's name can have slashes, so its repository can lie several folders down.
        holders = [join(repository, "worktrees"), join(repository, "modules")]
        while holders:
            holder = holders.pop()
            if os.path.islink(holder):
                found.append(holder)
            elif os.path.isdir(holder):
                for name in os.listdir(holder):
                    child = join(holder, name)
                    marked = is_folder(child) and _has_git_files(child)
                    (repositories if marked else holders).append(child)
    return found


def _has_git_files(folder: str) -> bool:
    return any(os.path.lexists(join(folder, name)) for name in ("HEAD", *_CONTROL_NAMES))


def worktrees(folder: str) -> Iterator[tuple[str, str]]:
    """Yield each linked worktree's records in the repository, and the worktree's own folder."""
    holder = join(folder, "worktrees")
    for name in os.listdir(holder) if is_folder(holder) else ():
        records = join(holder, name)
        back = (read_small(join(records, "gitdir")) or "").strip()
        if back and "\0" not in back:
            yield records, os.path.join(records, back.removesuffix("/.git"))


def outer_folder(game: str, disk: Disk, policy: FilePolicy) -> str | None:
    """Find the repository of a game that is a worktree or a submodule.

    The game's `.git` file is untrusted, so it counts only if the place that it names lies out of
    the game, and points back at the game.
    """
    text = read_small(join(game, ".git")) or ""
    if not text.startswith("gitdir: ") or "\0" in text:
        return None
    named = disk.resolve(os.path.join(game, text.removeprefix("gitdir: ").strip()))
    if named.kind != "dir" or inside(named.real, game) or inside_any(named.real, policy.exempt):
        return None
    if parent(named.real).endswith("/worktrees"):
        back = (read_small(join(named.real, "gitdir")) or "").strip().removesuffix("/.git")
        folder = parent(parent(named.real))
    else:
        settings = git_config.read(join(named.real, "config"))
        back = next((each.value for each in settings if each.name == "core.worktree"), "")
        folder = named.real
    points_back = back and disk.resolve(os.path.join(named.real, back)).real == game
    return folder if points_back and os.path.isdir(join(folder, "objects")) else None


def redirections(game: str, folder: str) -> Iterator[tuple[str, Kind]]:
    """Yield the places where the repository's config says that more config or its hooks are."""
    files = [join(folder, "config"), join(folder, "config.worktree")]
    for _ in range(_MAX_INCLUDES):
        included = []
        for path in files:
            for setting in git_config.read(path):
                target = os.path.expanduser(setting.value)
                if not target or "\0" in target:
                    continue
                if setting.name in ("include.path", "includeif.path"):
                    included.append(os.path.join(parent(path), target))
                    yield included[-1], "file"
                elif setting.name == "core.hookspath":
                    # Husky's hooks in `_` only call their namesakes in the folder above.
                    hooks = os.path.normpath(os.path.join(game, target)).removesuffix("/_")
                    if hooks != game:
                        yield hooks, "dir"
        files = list(dict.fromkeys(included))


def dangers(path: str) -> Iterator[tuple[str, str | None]]:
    """Yield each path to quarantine for a new control file, with the text to put there, if any."""
    name = path.rpartition("/")[2]
    if name == "hooks" and is_folder(path):
        hooks = (hook for hook in os.listdir(path) if not hook.endswith(".sample"))
        yield from ((join(path, hook), None) for hook in hooks)
        return
    text = read_small(path)
    if text is None:
        yield path, None
    elif name.startswith("config"):
        settings = list(git_config.parse(text))
        harmless = [each for each in settings if each and each.is_harmless]
        if len(harmless) < len(settings):
            yield path, git_config.render(harmless)
    elif name != "gitdir" and not (
        text == "../..\n" and parent(parent(path)).endswith("/worktrees")
    ):
        yield path, None
