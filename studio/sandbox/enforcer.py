"""What `ProcessSandbox` needs from a platform. Imports nothing that a platform lacks."""

import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .child import Child
from .policy.paths import StrPath
from .policy.rules import PathRules
from .proxy.access import Opening, ProxyPolicy, SiteRules
from .results import Capabilities, Violation
from .stdio import StreamMode

if TYPE_CHECKING:
    from .proxy.forward import ExposedPort


class SandboxConfig(NamedTuple):
    """The arguments of `ProcessSandbox.create`."""

    paths: PathRules
    sites: SiteRules
    secret_paths: Sequence[StrPath]
    games_root: StrPath | None
    other_games: Sequence[StrPath]
    scratch_dir: StrPath | None
    own_home: StrPath | None
    path_resolver: Callable[[], str] | None


@dataclass(frozen=True)
class RunRequest:
    """One run, as the caller asked for it, with the sandbox's own rules added."""

    argv: Sequence[str]
    cwd: str | None
    env: Mapping[str, str]
    replace_env: bool
    paths: PathRules
    sites: SiteRules
    git_writable: bool
    offline: bool
    timeout: float | None
    memory_mib: int | None
    label: str
    stream_modes: tuple[StreamMode, StreamMode, StreamMode]
    max_processes: int | None = None
    disk_reserve_mib: int | None = None


def probe_request(argv: Sequence[str], paths: PathRules) -> RunRequest:
    """Build the request for a run that checks the sandbox itself."""
    return RunRequest(
        argv=argv,
        cwd=None,
        env={},
        replace_env=False,
        paths=paths,
        sites=SiteRules(),
        git_writable=False,
        offline=False,
        timeout=30,
        memory_mib=None,
        label="probe",
        stream_modes=("closed", "pipe", "pipe"),
    )


Explain = Callable[[str], Sequence[Violation] | Awaitable[Sequence[Violation]]]
"""Given a run's error output, names the files that its policy blocked."""


async def explained(explain: Explain, errors: str) -> Sequence[Violation]:
    """Call `explain`, and await its answer if it is asynchronous."""
    found = explain(errors)
    return await found if isinstance(found, Awaitable) else found


class Enforcer(Protocol):
    """One platform's sandbox: `LocalEnforcer` on Linux and macOS, `WslEnforcer` on Windows."""

    gate: ProxyPolicy

    async def open(self) -> None:
        """Start, and check that the sandbox holds. `close` follows, even if this raises."""

    async def close(self) -> None: ...

    @property
    def alive(self) -> bool: ...

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def scratch_on_host(self) -> str: ...

    def check(self, paths: PathRules) -> None:
        """Raise Refused for rules that cannot be enforced."""

    async def start(self, request: RunRequest, line_limit: int = ...) -> tuple[Child, Explain]: ...

    def open_domains(self, sites: SiteRules) -> Opening: ...

    def expose(self, port: int, host_port: int) -> "ExposedPort": ...

    def listen(self, port: int) -> socket.socket: ...

    def take_unreported(self) -> Sequence[Violation]: ...

    def report_later(self, violations: Sequence[Violation]) -> None: ...
