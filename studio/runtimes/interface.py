"""What a runtime does for the studio. Nothing outside a runtime's package knows more of it.

A `Runtime` has no state. Its plain methods may block, and all raise StudioError.
It opens the `Session` that `runtimes.session` describes.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from studio.base.needs import Need
    from studio.base.records.checks import CheckRun
    from studio.files.folder import Folder
    from studio.files.walk import WalkEntry
    from studio.games.access.game_sandbox import GameSandbox, GetSandbox
    from studio.games.library import Game
    from studio.runtimes.assets import AssetFormats, AssetRoot
    from studio.runtimes.export_result import Prepared
    from studio.runtimes.session import Session, SessionHost


class Instructions(NamedTuple):
    """A runtime's part of the agent's system prompt."""

    games: str
    """What the agent makes, such as "browser games"."""
    rules: str
    """How such a game is written, in Markdown."""
    tweaks: str = ""
    """How such a game takes tweaks. It is left out where the model's context is short of room."""
    checks: str = ""
    """How such a game offers its state and keeps checks. It comes with the tools for that."""
    skills: Mapping[str, str] = {}
    """Its own text for each shipped skill that is for the browser. An empty one hides the skill."""
    takes_starters: bool = True
    """Whether its folder can be without a game, so that the agent may put a starter there."""


OnDownload = Callable[[str, float | None], None]
"""Gets what is going on, and the share that is done if that is known."""
ExportTarget = Literal["web", "linux", "windows", "macos"]


class MissingProgram(NamedTuple):
    """Something that a runtime lacks on this computer, with a download or system packages."""

    code: str
    """It begins with the name of the need, and an underscore."""
    title: str
    detail: str
    label: str
    """Of the button that gets it."""
    about: str = ""
    download: Callable[[OnDownload], Awaitable[None]] | None = None
    packages: Mapping[str, str] = {}
    """By package manager."""


class SetupNeeds(NamedTuple):
    """What this computer must have for a runtime. `setup.checks` has a check for each need."""

    to_show: Need
    """For its view in the window."""
    for_scripts: Need
    """For a game's installs, builds and servers."""
    to_export: Need | None = None
    """Set if its games are exported as programs too."""
    find_missing: Callable[[Need], Awaitable[MissingProgram | None]] | None = None
    """Probes a need that `setup` has no check of its own for."""


@dataclass(frozen=True)
class InstallPlan:
    """What an install would do, for the creator to agree to."""

    manager: str
    fetches_manager: bool
    registries: tuple[str, ...]
    """The hosts in the user's own settings."""
    other_hosts: tuple[str, ...]
    """Every other host that the game's files name."""
    names: tuple[str, ...]
    lock_name: str
    lock: Literal["kept", "updated", "created"]


OnProgress = Callable[[str, str], None]
"""Gets the step in a creator's words, and the latest line of its output or nothing."""
AskToInstall = Callable[[InstallPlan], Awaitable[Sequence[str] | None]]
"""Answers with the further hosts that the install may reach, or None to decline."""


class SavedVersion(NamedTuple):
    """A checkpoint of a game, to be used in place of its present files."""

    copy_to: Callable[[Path], None]
    """Writes its files into a new folder. It blocks."""
    left_out: tuple[str, ...] = ()
    """The files that the checkpoint could not save."""


class ExportRequest(NamedTuple):
    game: Game
    version: SavedVersion | None
    """None for the present files."""
    out: Path
    """Where the export will be saved. It is never packed."""
    sites: Sequence[str]
    ask_to_install: AskToInstall | None
    on_progress: OnProgress
    one_file: bool
    """Whether it is to be a single page that plays from a disk, and not a site."""
    read_checks: Callable[[Path], Awaitable[Sequence[CheckRun]]]
    """Gives the checks of the game's folder, or of a copy."""
    open_copy: Callable[[Path], AbstractAsyncContextManager[Session]]
    """Opens a copy of the game as the studio plays it, to compare the export with."""
    target: ExportTarget
    export_site: Callable[[SavedVersion], AbstractAsyncContextManager[Prepared]]
    """Exports a built web site in place of the game, as a browser game."""
    is_tested: bool = True
    """If not, it is played only where that can add to its files."""


class Packages(Protocol):
    """Installs what a game declares that it needs."""

    def are_needed(self, folder: Path) -> bool:
        """Whether playing the game takes packages, installed or not."""

    def are_installed(self, folder: Path) -> bool:
        """Whether all that the game declares is installed."""

    async def plan_install(
        self, folder: Path, *, add: Sequence[str] = (), dev: bool = False, update_lock: bool = False
    ) -> InstallPlan:
        """Work out what an install would do. Nothing changes."""

    async def install(
        self,
        sandbox: GameSandbox,
        folder: Path,
        plan: InstallPlan,
        allowed_hosts: Sequence[str],
        on_progress: Callable[[str], None],
    ) -> str:
        """Carry out a plan of its own, and return a sentence for the creator."""


class Reference(Protocol):
    """The manual of the installed engine's classes."""

    async def look_up(self, sandbox: GameSandbox, folder: Path, name: str) -> str:
        """Describe a class, or a member as "Class.member". An unknown name gets the nearest."""


class Runtime(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def check_suffix(self) -> str:
        """How the name of a check's file ends."""

    @property
    def asset_formats(self) -> AssetFormats: ...

    @property
    def needs(self) -> SetupNeeds: ...

    @property
    def packages(self) -> Packages | None:
        """None if its games take no packages."""

    @property
    def reference(self) -> Reference | None:
        """None if a model knows enough without one."""

    def recognises(self, folder: Path) -> bool:
        """Whether the folder holds a game for this runtime. It is asked often, so it is quick."""

    def instructions(self) -> Instructions: ...

    def is_generated(self, parent: Folder, name: str, path: str) -> bool:
        """Whether a folder holds packages or build output, which are not the game's assets."""

    def is_installed(self, name: str, path: str) -> bool:
        """Whether a folder holds only packages or a cache. Checkpoints skip it."""

    def is_rebuilt(self, entry: WalkEntry) -> bool:
        """Whether a duplicate of a game can do without this, as a first start makes it again."""

    def asset_root(self, folder: Path) -> AssetRoot: ...

    def copy(
        self,
        sandbox: GameSandbox,
        game: Game,
        version: SavedVersion,
        on_progress: OnProgress,
        *,
        download: bool,
    ) -> AbstractAsyncContextManager[Path]:
        """Make a temporary copy of a version, with its packages if they are at hand.

        With `download`, the rest come from the user's registry.
        """

    def open(self, folder: Path, host: SessionHost) -> Session:
        """Make a session for the game's own folder, or for a copy."""

    def export(
        self, sandbox: GetSandbox, request: ExportRequest
    ) -> AbstractAsyncContextManager[Prepared]:
        """Build, pack and check the files of an export. Nothing is saved."""
