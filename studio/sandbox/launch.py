"""What a platform's backend is asked to start, and how it says that the run has ended."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from .policy.file_policy import FilePolicy

if TYPE_CHECKING:
    import asyncio
    import socket

    from .private_folders import PrivateFolders
    from .protection.record import RunRecord
    from .proxy.forward import ExposedPort
    from .results import Capabilities, Violation
    from .runner import SandboxRunner

# Where a sandboxed process finds the sandbox's private folders. macOS has no mounts, so there a
# variable whose value begins with one of the first four is given the real place.
HOME = "/sandbox/home"
SCRATCH = "/sandbox/scratch"
CACHE = "/sandbox/cache"
GIT_CONFIG = "/sandbox/gitconfig"
TMP = "/tmp"


class Launch(NamedTuple):
    """All that a backend needs to start one run."""

    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    policy: FilePolicy
    private: Mapping[str, str]
    """Each private folder: where it is seen inside, and where it is on the host."""
    git_config: str
    offline: bool
    timeout: float | None
    memory_mib: int | None
    record: "RunRecord | None" = None
    """Its journal entry, which names the games that it can write in."""
    max_processes: int | None = None
    disk_reserve_mib: int | None = None
    placeholders: Collection[str] = ()
    """The empty files and folders that were made for this run."""

    @property
    def writable_on_host(self) -> tuple[str, ...]:
        return (*self.policy.writable, *self.private.values())


class RunEnding(NamedTuple):
    exit_code: int
    cause: Literal[
        "exited",
        "timeout",
        "stopped",
        "memory",
        "processes",
        "disk",
        "low_disk",
        "protection",
        "failed",
    ]
    """With "low_disk" it exited by itself, and a disk ran low meanwhile."""
    detail: str
    """The path that changed, a path on the disk that ran low, or the backend's message."""


class Backend(Protocol):
    """One kernel's way to confine a process. `private_folders` is called first."""

    alive: bool
    needs_placeholders: bool
    """Whether it can deny only what exists."""

    @property
    def capabilities(self) -> "Capabilities": ...

    def private_folders(self, game: str | None) -> "PrivateFolders":
        """Make the sandbox's private folders. Blocks."""

    async def ready(self) -> None: ...

    async def prove(self, runner: "SandboxRunner") -> None:
        """Check with a real process that the sandbox holds. Raises SetupProblem.

        It opens no game, so creating a sandbox changes none.
        """

    def expect(self, argv: Sequence[str], streams: Sequence[int]) -> Callable[[], None]:
        """Get ready for a `launch` while its policy is built. Returns a way to call it off."""

    def launch(
        self, run: Launch, streams: Sequence[int], claim_fd: int
    ) -> tuple["asyncio.Future[RunEnding]", Callable[[], None]]:
        """Start a run. Returns its ending, known after its last process, and a way to stop it."""

    def explain(self, run: Launch, errors: str) -> Sequence["Violation"]: ...

    def host_sockets(self) -> set[str]:
        """List the host's Unix sockets, if a run could connect to those that it can see."""

    def make_listener(self) -> "socket.socket":
        """Make an unbound TCP socket whose port on 127.0.0.1 the runs will be able to reach."""

    def expose(self, port: int, host_port: int) -> "ExposedPort": ...

    async def close(self) -> None: ...
