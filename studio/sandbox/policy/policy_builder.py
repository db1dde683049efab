"""Looks at the disk before a run and turns the rules into that run's FilePolicy.

Invariants:
- It looks at named paths and at the top of each game, and never walks a game.
- What a sandboxed process can write may narrow the policy, and never widens it.
- A rule is enforced, refused, or reported as overruled by a deny.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from ..errors import Refused
from ..host.locations import RUN_SAVES
from ..protection import git
from ..protection.names import AGENT_SETTINGS, NameIndex, games_under
from ..protection.record import GameRecord, RunRecord
from ..results import Violation
from .base_policy import BasePolicy
from .file_policy import Access, FilePolicy
from .paths import Kind, Resolved, inside, inside_any, join, links_in, parent, upwards
from .rules import PathRules

# The sandbox makes its own of these.
_RESERVED = {"/proc", "/dev", "/sandbox"}
_NOT_PART_OF_ROOT = _RESERVED | {"/tmp", "/run"}


class LiveRuns(Protocol):
    def classify(self, game: str, paths: list[str], game_record: GameRecord) -> None: ...


@dataclass
class BuiltPolicy:
    """A run's policy, with its journal entry and what the runner must still act on."""

    policy: FilePolicy
    record: RunRecord
    missing: dict[str, Kind] = field(default_factory=dict)
    """Denied paths that the run could create, and the kind of placeholder for each."""
    overruled: list[Violation] = field(default_factory=list)


class PolicyBuilder:
    """Builds one run's policy in `built`. Making one raises Refused for bad rules."""

    def __init__(self, base: BasePolicy, rules: PathRules, git_writable: bool) -> None:
        self._base, self._rules, self._git_writable = base, rules, git_writable
        self.disk = base.disk()
        self._policy = FilePolicy()
        self.built = BuiltPolicy(self._policy, RunRecord())
        self._roots = self._open_roots()
        self._deny_named_paths()

    def protect_games(self, ledger: LiveRuns, index: NameIndex) -> None:
        """Deny the protected names of every game in which the run can write.

        Call it with the ledger locked, as what is trusted depends on the other live runs.
        """
        for game in self._games():
            self._protect(game, ledger, index)

    def deny_sockets(self, sockets: Iterable[str]) -> None:
        for found in map(self.disk.resolve, sockets):
            if found.kind == "file" and self._policy.access(found.real):
                self._note(found)
                self._policy.deny_read[found.real] = "a socket of a program outside the sandbox"

    def report_overruled(self, rules: PathRules) -> None:
        for paths, wanted in ((rules.readable, Access.READ), (rules.writable, Access.WRITE)):
            for path in paths:
                access, reason = self._policy.judge(self.disk.resolve(path).real)
                if access < wanted and reason:
                    detail = f"{path} was opened, but a deny wins: {reason}."
                    self.built.overruled.append(Violation("overruled", path, detail))

    def _note(self, found: Resolved) -> str:
        self._policy.kinds[found.real] = found.kind
        return found.real

    def _open(self, found: Resolved, into: set[str]) -> None:
        into.add(self._note(found))
        self._policy.links.update(found.links)

    def _open_roots(self) -> list[Resolved]:
        base, policy = self._base, self._policy
        writable = [self._root(path) for path in self._rules.writable]
        readable = [self._root(path) for path in self._rules.readable]
        for found in writable:
            base.refuse_home(found.real, "a game or a writable folder")
            self._open(found, policy.writable)
        for private in filter(None, (base.scratch, base.own_home)):
            self._open(private._replace(kind="dir"), policy.writable)
            policy.exempt.add(private.real)
        untrusted = policy.writable | set(base.other_games)
        for found in (*writable, *readable):
            for link, _ in found.links:
                in_a_game = base.games_root and inside(parent(parent(link)), base.games_root)
                if (in_a_game or inside_any(link, untrusted)) and not (
                    found in readable and inside_any(found.real, policy.writable)
                ):
                    raise Refused(
                        f"{link} is a link that a sandboxed process can change, so it cannot "
                        f"say what to open. Name the real place, {found.real}, if you mean it."
                    )
        for found in readable:
            for part in self._top_folders() if found.real == "/" else [found]:
                self._open(part, policy.readable)
        for found in base.system:
            self._open(found, policy.system)
        for found in base.toolchains:
            if self.disk.resolve(found.real)[:2] == found[:2]:
                self._open(found, policy.readable)
        for real in policy.readable:
            if inside_any(parent(real), base.own_tools):
                policy.exempt.add(real)
                policy.deny_write[real] = "it is a program that the studio installed"
        for found in (*writable, *readable):
            above = parent(found.real)
            is_saves = found.real == f"{above}/{RUN_SAVES}" and parent(above) == base.own_saves
            if not found.links and (is_saves or inside_any(above, base.own_copies)):
                policy.exempt.add(found.real)
        system = policy.system
        for path in base.hidden:
            if inside_any(path, system):
                policy.hidden.add(self._note(self.disk.resolve(path)))
        return writable

    def _root(self, path: str) -> Resolved:
        found = self.disk.resolve(path)
        if found.kind == "missing":
            raise Refused(f"{path} cannot be opened: it does not exist. Create it first.")
        if inside_any(found.real, _RESERVED):
            raise Refused(f"{path} cannot be opened: the sandbox has its own.")
        return found

    def _top_folders(self) -> list[Resolved]:
        found = (self.disk.resolve(f"/{name}") for name in os.listdir("/"))
        return [
            each
            for each in found
            if each.kind == "dir" and each.real != "/"
            if not inside_any(each.real, _NOT_PART_OF_ROOT)
        ]

    def _deny_named_paths(self) -> None:
        policy = self._policy
        secrets = self._base.secret_map()
        policy.secrets.update(secrets.reasons)
        policy.kinds.update(secrets.to_hide())
        if not secrets.around.isdisjoint(policy.readable | policy.writable):
            for found, secret in secrets.found:
                kind: Kind = "dir" if secret.is_folder else "file"
                self._deny(found, policy.secrets, secrets.reasons[found.real], kind)
        for path in self._rules.deny_read:
            reason = "a rule denies reading it"
            self._deny(self._deniable(path), policy.deny_read, reason, _likely_kind(path))
        for path in self._rules.deny_write:
            found = self._deniable(path)
            for link, _ in found.links:
                if inside_any(parent(link), policy.writable):
                    raise Refused(
                        f"Writing to {path} cannot be denied: {link} is a link, which could be "
                        f"replaced. Deny {found.real} or the folder that holds the link."
                    )
            self._deny(found, policy.deny_write, "a rule denies changing it", _likely_kind(path))
        for found in self._base.own_code:
            if inside_any(found.real, policy.writable):
                self._deny(found, policy.deny_write, "it is the studio's own program")

    def _deniable(self, path: str) -> Resolved:
        found = self.disk.resolve(path)
        if found.real == "/" or inside_any(found.real, _RESERVED):
            raise Refused(f"{path} cannot be denied: every process needs it.")
        if found.kind == "missing" and any(mark in found.real.rpartition("/")[2] for mark in "*?"):
            raise Refused(f"{path} looks like a pattern, and a deny takes only exact paths.")
        return found

    def _deny(
        self, found: Resolved, into: dict[str, str], reason: str, placeholder_kind: Kind = "dir"
    ) -> None:
        writable = self._policy.writable
        for link, text in found.links:
            if inside_any(parent(link), writable):
                self.built.record.links[link] = text
        into[self._note(found)] = reason
        is_loop = any(inside(found.real, link) for link, _ in found.links)
        if found.kind != "missing" or is_loop or not inside_any(found.real, writable):
            return
        above = next(p for p in upwards(found.real) if self.disk.resolve(p).kind != "missing")
        if self._policy.access(above) is not Access.WRITE:
            return
        if self.disk.resolve(above).kind == "dir":
            self.built.missing[found.real] = placeholder_kind
        else:  # A file is in the way, and must not be swapped for a folder.
            self._policy.deny_write[self._note(self.disk.resolve(above))] = reason

    def _games(self) -> list[str]:
        """List every game in which this run can write."""
        roots = [found.real for found in self._roots if found.kind == "dir"]
        games = dict.fromkeys(roots)
        known = list(self._base.other_games)
        if games_root := self._base.games_root:
            if self._policy.access(games_root) is Access.WRITE:
                self.built.record.games_root = games_root
                known += games_under(games_root)
            known += [p for root in roots for p in upwards(root) if parent(p) == games_root]
        for game in known:
            if any(inside(game, root) or inside(root, game) for root in roots):
                games[game] = None
        return [
            game
            for game in games
            if self.disk.resolve(game)[:2] == (game, "dir")
            if self._policy.access(game) or game not in roots
        ]

    def _protect(self, game: str, ledger: LiveRuns, index: NameIndex) -> None:
        try:
            present = [join(game, name) for name in index.protected_in(game)]
        except OSError as error:
            raise Refused(f"{game} cannot be listed: {error.strerror}.") from None
        dot_git = join(game, ".git")
        game_record = self.built.record.games[game] = GameRecord(
            inode=os.stat(game).st_ino,
            can_write=self._policy.access(game) is Access.WRITE,
        )
        ledger.classify(game, present, game_record)
        for path in game_record.trusted:
            if path != dot_git:
                self._make_read_only_with_links(path, AGENT_SETTINGS)
        claude = join(game, ".claude")
        if claude not in present:
            self._make_read_only(claude, AGENT_SETTINGS)
            game_record.trusted.append(claude)
        if dot_git in present:
            self._protect_git(game, game_record, ledger)

    def _make_read_only(self, path: str, reason: str, placeholder_kind: Kind = "dir") -> None:
        """Make a path read-only."""
        self._deny(self.disk.resolve(path), self._policy.deny_write, reason, placeholder_kind)

    def _make_read_only_with_links(
        self, path: str, reason: str, placeholder_kind: Kind = "dir"
    ) -> None:
        """Make a path read-only, with whatever its entries link to.

        An example is .git/hooks/pre-commit -> ../../scripts/check.
        """
        for each in (path, *links_in(path)):
            self._make_read_only(each, reason, placeholder_kind if each == path else "file")

    def _protect_git(self, game: str, game_record: GameRecord, ledger: LiveRuns) -> None:
        policy, dot_git = self._policy, join(game, ".git")
        found = self.disk.resolve(dot_git)
        is_plain_folder = found == Resolved(dot_git, "dir")
        if dot_git not in game_record.trusted:
            if is_plain_folder and not self._git_writable:
                self._make_read_only(dot_git, git.READ_ONLY)
            return
        if not (is_plain_folder and self._git_writable):
            self._make_read_only(dot_git, git.CONTROL if self._git_writable else git.READ_ONLY)
        folder = dot_git if is_plain_folder else git.outer_folder(game, self.disk, policy)
        if folder is None:
            return
        can_write = self._git_writable and policy.access(game) is Access.WRITE
        if not is_plain_folder:
            self._open(self.disk.resolve(folder), policy.writable if can_write else policy.readable)
        if not can_write:
            self._make_read_only(folder, git.READ_ONLY)
        else:
            game_record.git_folder = folder
            ledger.classify(game, git.control_files(folder), game_record)
            for path in game_record.trusted:
                if inside(parent(path), folder):
                    self._make_read_only(path, git.CONTROL)
            for records, worktree in git.worktrees(folder):
                # Git takes a worktree that it cannot see for deleted, and would prune its records.
                is_ours = policy.access(self.disk.resolve(worktree).real) is Access.WRITE
                if not is_ours and join(records, "gitdir") in game_record.trusted:
                    self._make_read_only(records, "it belongs to another worktree")
        hooks = join(folder, "hooks")
        if hooks not in game_record.inherited:
            self._make_read_only_with_links(hooks, git.CONTROL)
        for path, kind in git.redirections(game, folder):
            if inside_any(self.disk.resolve(path).real, policy.writable):
                self._make_read_only_with_links(path, git.CONTROL, kind)


def _likely_kind(path: str) -> Kind:
    """Guess whether a missing path's placeholder should be a file or a folder.

    The user can save over an empty .env file, and not over a folder.
    """
    name = path.rpartition("/")[2]
    return "file" if "." in name[1:] or (name.endswith(("env", "rc")) and name[0] == ".") else "dir"
