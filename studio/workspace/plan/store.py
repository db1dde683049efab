"""Keeps a game's plan outside the game, with the version that it had at each checkpoint.

Nobody tells the store of a checkpoint or a rewind. It reads those from the checkpoints' log, from
where it left off. So the plan follows a rewind by any process, also one that was cut off.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.locks import FOREVER, FileLock
from studio.base.paths import data_folder
from studio.games.checkpoints.storage.log import Record, Saved
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.workspace.plan.features import Feature, Plan, Sighting, rewound

VERSION = 1

_Features = tuple[Feature, ...]


class _Version(Struct):
    version: int


class _Stored(Struct):
    version: int = VERSION
    plan: Plan = Plan()
    read_to: str = ""
    """Names the last record of the checkpoints' log that has been taken in."""
    versions: list[_Features] = []
    checkpoints: dict[str, int] = {}
    """For each checkpoint that had a plan, its place in `versions`."""


def plan_folder(game_id: str) -> Path:
    return data_folder("plans", game_id)


class PlanStore:
    """Every call blocks, may come from any thread or process, and raises only StudioError."""

    def __init__(self, game: Game) -> None:
        self._game = game

    @property
    def path(self) -> Path:
        return plan_folder(self._game.id) / "plan.json"

    def read(self) -> Plan:
        stored = self._load()
        return Plan() if stored is None else _caught_up(stored, self._records())[0]

    def change(self, edit: Callable[[Plan], Plan]) -> Plan:
        """Store what `edit` makes of the plan, and return it. If `edit` raises, nothing changes."""
        with self._locked():
            records = self._records()
            plan, saved = _caught_up(self._load() or _Stored(), records)
            self._save(plan := edit(plan), saved, records)
            return plan

    def note_sightings(self, content: str, sightings: Mapping[str, Sighting]) -> None:
        """Record what was seen of each feature, by its id, on the files with this digest.

        The checkpoints of those files get it too, so that going back to one hides no fault.
        """

        def noted(features: _Features) -> _Features:
            return tuple(replace(e, sighting=sightings.get(e.id, e.sighting)) for e in features)

        with self._locked():
            records = self._records()
            plan, saved = _caught_up(self._load() or _Stored(), records)
            for checkpoint in (each.checkpoint for each in records if isinstance(each, Saved)):
                if checkpoint.content == content and checkpoint.id in saved:
                    saved[checkpoint.id] = noted(saved[checkpoint.id])
            self._save(replace(plan, features=noted(plan.features)), saved, records)

    def start_afresh(self) -> None:
        """Set a plan that cannot be read aside, beside its file."""
        with self._locked(), contextlib.suppress(FileNotFoundError):
            self.path.replace(self.path.with_name("plan.damaged.json"))

    def _records(self) -> list[Record]:
        return checkpoints_of(self._game).records()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path.with_name("lock"), FOREVER):
                yield
        except OSError as error:
            message = f"The plan could not be saved: {error.strerror}."
            raise StudioError(message, code="storage_failed") from None

    def _load(self) -> _Stored | None:
        try:
            data = self.path.read_bytes()
            if msgspec.json.decode(data, type=_Version).version > VERSION:
                raise StudioError(
                    "This game’s plan was written by a newer Playpen Studio, and is left as it is.",
                    "Update Playpen Studio to use it.",
                    code="data_too_new",
                )
            stored = msgspec.json.decode(data, type=_Stored)
            if not set(stored.checkpoints.values()) <= set(range(len(stored.versions))):
                raise ValueError("a version is missing")
        except FileNotFoundError:
            return None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise StudioError(
                f"The plan in {self.path} cannot be read: {error}.",
                "Start a new one in the Plan tab, or move the file away.",
                code="data_damaged",
            ) from None
        return stored

    def _save(self, plan: Plan, saved: Mapping[str, _Features], records: list[Record]) -> None:
        places = {each: place for place, each in enumerate(dict.fromkeys(saved.values()))}
        stored = _Stored(
            plan=plan,
            read_to=_name_of(records[-1]) if records else "",
            versions=list(places),
            checkpoints={id: places[features] for id, features in saved.items()},
        )
        write_whole(self.path, msgspec.json.encode(stored))


def _caught_up(stored: _Stored, records: list[Record]) -> tuple[Plan, dict[str, _Features]]:
    """Take in the log's new records. Return the plan, and each checkpoint's features."""
    names = [_name_of(each) for each in records]
    known = set(names)  # The creator can delete a game's checkpoints.
    saved = {id: stored.versions[at] for id, at in stored.checkpoints.items() if id in known}
    features = stored.plan.features
    for record in records[names.index(stored.read_to) + 1 if stored.read_to in known else 0 :]:
        if not isinstance(record, Saved):
            features = rewound(features, saved.get(record.target, ()))
        elif features:
            saved.setdefault(record.checkpoint.id, features)
    return replace(stored.plan, features=features), saved


def _name_of(record: Record) -> str:
    return record.checkpoint.id if isinstance(record, Saved) else f"after {record.undo}"
