"""The tweaks of an open game: what the file says, and what the creator has moved since."""

import asyncio
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.turn_lock import TurnLock
from studio.workspace.tweaks.file import NAME, TweaksFile, find_tweaks, save_values, still_holds
from studio.workspace.tweaks.format import Value
from studio.workspace.tweaks.originals import Moves, load_moves, save_moves
from studio.workspace.workspace import Workspace

_POLL_SECONDS = 0.2  # Only while a save waits for a turn, which may be another process's.


async def mistakes_in(workspace: Workspace) -> dict[str, str]:
    """Map each mistake's words, which stay if it moves to another line, to its full message."""
    try:
        found = await asyncio.to_thread(
            find_tweaks, workspace.game.folder, workspace.access.restrictions()
        )
    except StudioError:  # The agent is not to hear of a file that a rule hides.
        return {}
    return {each.what: workspace.access.mask(found.describe(each)) for each in found.mistakes}


async def title_in(workspace: Workspace) -> str:
    """Return the words of the tweak `title`, which are untrusted, or nothing."""
    try:
        found = await asyncio.to_thread(
            find_tweaks, workspace.game.folder, workspace.access.restrictions()
        )
    except StudioError:
        return ""
    tweak = found.tweaks.get("title")
    return str(tweak.value) if tweak and tweak.type == "text" else ""


class TweakController:
    """The tweaks of one open game. Of two changes to one value, the later one wins."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._game = workspace, workspace.game
        self.found = TweaksFile(NAME, None)
        self._unsaved: Moves = {}
        self._kept: Moves = {}
        self._moves: Moves | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def unsaved(self) -> dict[str, Value]:
        return {name: new for name, (_, new) in self._unsaved.items()}

    def value(self, name: str) -> Value:
        return self._unsaved[name][1] if name in self._unsaved else self.found.tweaks[name].value

    def original(self, name: str) -> Value:
        """Return a value as the starter, the agent or an editor last left it."""
        tweak = self.found.tweaks[name]
        was, made = (self._moves or {}).get(name, (tweak.value, tweak.value))
        return was if still_holds(tweak, made, was) else tweak.value

    def moved(self) -> list[str]:
        return [name for name in self.found.tweaks if self.value(name) != self.original(name)]

    def move(self, name: str, value: Value) -> None:
        self._unsaved[name] = self.found.tweaks[name].value, value

    async def refresh(self) -> dict[str, Value]:
        """Read the file again, and return the values that others changed. Raises StudioError."""
        async with self._one_at_a_time:
            if self._moves is None:
                self._moves = await asyncio.to_thread(load_moves, self._game.id)
                self._kept = load_moves(self._game.id, unsaved=True)
                self._unsaved = dict(self._kept)
            found = await asyncio.to_thread(
                find_tweaks, self._game.folder, self._workspace.access.restrictions()
            )
            changed = self._follow(found)
            await self._keep()
            return changed

    async def keep_unsaved(self) -> None:
        """Store the moves that wait for a save, so that a kill does not lose them."""
        async with self._one_at_a_time:
            await self._keep()

    async def save(self, on_wait: Callable[[], object], on_write: Callable[[], object]) -> None:
        """Save once no turn runs: the agent would write over it, and be taken for its author."""
        while (lock := TurnLock.take(self._game.id)) is None:
            on_wait()
            await asyncio.sleep(_POLL_SECONDS)
        try:
            on_write()
            await uninterrupted(self._save(is_idle=True))
        finally:
            lock.release()

    async def save_now(self) -> None:
        """Save without waiting for a turn. Raises StudioError, and the values then stay unsaved."""
        if not self._unsaved:
            return
        lock = TurnLock.take(self._game.id)
        try:
            await uninterrupted(self._save(is_idle=lock is not None))
        finally:
            if lock:
                lock.release()

    async def _save(self, *, is_idle: bool) -> None:
        async with self._one_at_a_time:
            (path, tweak_set), changes = self.found, dict(self._unsaved)
            if not changes:
                return
            await self._keep()
            saved = await self._write(path, changes, is_idle)
            tweaks = dict(self.found.tweaks)
            moves = {name: each for name, each in (self._moves or {}).items() if name in tweaks}
            for name in saved.keys() & tweaks.keys():
                moves[name] = self.original(name), saved[name]
                tweaks[name] = tweaks[name]._replace(value=saved[name])
            self._moves, self.found = (
                moves,
                TweaksFile(path, tweak_set and tweak_set._replace(tweaks=tweaks)),
            )
            self._unsaved = {  # The creator may have moved on meanwhile.
                name: (saved.get(name, old), new)
                for name, (old, new) in self._unsaved.items()
                if changes.get(name) != (old, new)
            }
            await asyncio.to_thread(save_moves, self._game.id, self._moves)
            await self._keep()

    async def _write(self, path: str, changes: Moves, is_idle: bool) -> dict[str, Value]:
        """Save the values. During a turn, a checkpoint marks them as the creator's."""

        def write() -> bool:
            saved.update(save_values(self._game.folder, restrictions, path, changes))
            return bool(saved)

        restrictions, saved = self._workspace.access.restrictions(), dict[str, Value]()
        if is_idle:
            await asyncio.to_thread(write)
        else:
            save_edit = checkpoints_of(self._game).save_edit
            await asyncio.to_thread(save_edit, "You moved tweaks", path, write)
        return saved

    async def _keep(self) -> None:
        moves = {name: (old, new) for name, (old, new) in self._unsaved.items() if old != new}
        if moves != self._kept:
            await uninterrupted(asyncio.to_thread(save_moves, self._game.id, moves, unsaved=True))
            self._kept = moves

    def _follow(self, found: TweaksFile) -> dict[str, Value]:
        shown = {name: self.value(name) for name in self.found.tweaks}
        self.found, tweaks = found, found.tweaks
        if tweaks:  # With none, the file may only be half written.
            self._unsaved = {
                name: change
                for name, change in self._unsaved.items()
                if name in tweaks and still_holds(tweaks[name], *change)
            }
        return {name: self.value(name) for name in tweaks if shown.get(name) != self.value(name)}
