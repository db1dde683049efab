"""The journal of live runs, shared by every studio process of this user.

Invariants:
- Every change happens under one file lock.
- A run's record is on disk before its placeholders are, and is removed after them.
- A record is locked for as long as its run may have a process. An unlocked one is a crash, and
  whoever takes the lock next finishes its job.
- A placeholder stays while any live record lists it: removing it would detach that run's mount.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from ..errors import Refused
from ..host.file_lock import lock_file, locked_folder, try_lock_file
from ..host.locations import locations, make_private_folder
from ..policy.paths import Kind, inside, join, parent, upwards
from ..results import Violation
from . import quarantine
from .cleanup import clean_up, is_untouched, remove_placeholders
from .names import NameIndex
from .record import GameRecord, RunRecord
from .safe_dirs import open_parent


class WouldWait(Exception):
    """The work would block, so nothing was done. Try again on a thread."""


class Claim(NamedTuple):
    """A live run's journal entry, with the descriptor that holds its lock."""

    name: str
    fd: int
    record: RunRecord


class Ledger:
    def __init__(self) -> None:
        self._folder = make_private_folder(join(locations().data, "sandbox/runs"))
        self._live: dict[str, RunRecord] = {}
        self.index = NameIndex()

    @contextlib.contextmanager
    def locked(self, *, at_once: bool = False, own: str = "") -> Iterator[list[Violation]]:
        """Take the lock and clean up after crashed runs. Yields what that quarantined.

        With `at_once`, raises WouldWait in place of doing anything that could take long.
        `own` names an entry that the caller holds, and that is therefore live.
        """
        folder = make_private_folder(self._folder)
        with contextlib.ExitStack() as lock:
            try:
                lock.enter_context(locked_folder(folder, wait=not at_once))
            except BlockingIOError:
                raise WouldWait from None
            dead = self._read_records(own)
            if at_once and (dead or any(run.links for run in self._live.values())):
                raise WouldWait
            if dead:
                quarantine.finish_interrupted()
            yield [each for name, record in dead.items() for each in self._finish(name, record)]

    @contextlib.contextmanager
    def locked_between_runs(self) -> Iterator[None]:
        """Lock as `locked` does, but leave what is quarantined for the next run to report."""
        with self.locked() as found:
            if found:
                entry = join(self._folder, os.urandom(8).hex())
                with contextlib.suppress(OSError), open(entry, "xb") as file:
                    file.write(RunRecord(unreported=list(map(vars, found))).encode())
            yield

    def classify(self, game: str, paths: list[str], game_record: GameRecord) -> None:
        """Classify each protected path as trusted, or as possibly the work of a live run."""
        for path in paths:
            suspect = any(_could_have_made(other, game, path) for other in self._live.values())
            (game_record.inherited if suspect else game_record.trusted).append(path)

    def restore_links(self) -> list[Violation]:
        """Undo live runs' changes to protected links, before those links are followed."""
        links = {link: text for other in self._live.values() for link, text in other.links.items()}
        return clean_up(RunRecord(links=links), [], self.index) if links else []

    def claim(
        self, record: RunRecord, missing: Mapping[str, Kind], kinds: dict[str, Kind]
    ) -> Claim:
        """Journal a run and make its placeholders, noting each in `kinds`."""
        wanted: dict[str, Kind] = {}
        for path, kind in missing.items():
            wanted[path] = kind
            for step in takewhile(lambda p: not os.path.lexists(p), upwards(parent(path))):
                wanted[step] = "dir"
        shared = {path for other in self._live.values() for path in other.placeholders}
        record.placeholders = [*wanted, *(p for p in shared if any(inside(k, p) for k in kinds))]
        name = os.urandom(8).hex()
        fd = os.open(join(self._folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        claim = Claim(name, fd, record)
        try:
            lock_file(fd)
            with open(fd, "wb", closefd=False) as file:
                file.write(record.encode())
            for path in sorted(wanted):
                if _make_placeholder(path, wanted[path]):
                    kinds[path] = wanted[path]
        except BaseException:
            self.release(claim)
            os.close(fd)
            raise
        self._live[name] = record
        return claim

    def release(self, claim: Claim) -> list[Violation]:
        """Clean up after a run and remove its entry. The caller then closes the claim's `fd`."""
        self._live.pop(claim.name, None)
        return self._finish(claim.name, claim.record)

    def release_at_once(self, claim: Claim) -> None:
        """Do as `release` does for a run that left nothing behind, or else raise WouldWait."""
        if not is_untouched(claim.record, self.index):
            raise WouldWait
        self._live.pop(claim.name, None)
        remove_placeholders(claim.record, list(self._live.values()))
        with contextlib.suppress(FileNotFoundError):
            os.unlink(join(self._folder, claim.name))

    def stop_runs(self, game: str) -> int:
        """Ask every run that can write in a game to end, whoever started it. Counts them."""
        with self.locked_between_runs():
            names = [name for name, run in self._live.items() if game in run.games]
            for name in names:
                os.chmod(join(self._folder, name), 0o400)
            return len(names)

    def put_back(self, item_id: str) -> str:
        """Return a quarantined item to its place, and say where that is."""
        with self.locked_between_runs():
            item = quarantine.find(item_id)
            if item is None:
                raise Refused(f"Nothing in quarantine has the id {item_id}.")
            if any(inside(item.path, game) for run in self._live.values() for game in run.games):
                raise Refused("Something is still running in that game. Stop it and try again.")
            quarantine.put_back(item)
            return item.path

    def _finish(self, name: str, record: RunRecord) -> list[Violation]:
        found = [Violation(**each) for each in record.unreported]
        found += clean_up(record, list(self._live.values()), self.index)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(join(self._folder, name))
        return found

    def _read_records(self, own: str) -> dict[str, RunRecord]:
        """Read the journal: note the live records, and return those of crashed runs."""
        live, dead = {}, {}
        for name in os.listdir(self._folder):
            if name == own and name in self._live:
                live[name] = self._live[name]
                continue
            with open(join(self._folder, name), "rb", buffering=0) as file:
                try:
                    record = self._live.get(name) or RunRecord.decode(file.read())
                except ValueError:
                    record = RunRecord()  # Its owner died writing it, before doing anything else.
                except KeyError:
                    continue  # A newer studio's, which will finish it.
                if try_lock_file(file, shared=True):
                    dead[name] = record
                else:
                    live[name] = record
        self._live = live
        return dead


def _could_have_made(run: RunRecord, game: str, path: str) -> bool:
    game_record = run.games.get(game)
    if game_record is None:
        return run.games_root == parent(game)
    if path in game_record.trusted:
        return False
    return game_record.can_write if parent(path) == game else game_record.git_folder is not None


def _make_placeholder(path: str, kind: Kind) -> bool:
    """Make an empty file or folder. Returns False where the run could not create it either."""
    try:
        with open_parent(path) as (parent_fd, name):
            if kind == "dir":
                os.mkdir(name, 0o700, dir_fd=parent_fd)
            else:
                os.close(os.open(name, os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent_fd))
    except OSError as error:
        above = next(step for step in upwards(path) if os.path.lexists(step))
        foreign = os.lstat(above).st_uid != os.getuid() and not os.access(above, os.W_OK)
        if foreign or os.statvfs(above).f_flag & os.ST_RDONLY:
            return False
        raise Refused(
            f"{path} cannot be protected: {error.strerror}. "
            f"Check that {above} is writable and that its disk has room."
        ) from None
    return True
