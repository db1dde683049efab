"""The hook by which a sandbox's owner narrows its runs and observes them."""

from collections.abc import Awaitable, Callable, Sequence

from .child import Child
from .policy.rules import Overlay
from .proxy.access import ProxyPolicy
from .results import RunResult, Violation

FindRefusedFiles = Callable[[str], Awaitable[Sequence[Violation]]]
"""Given a run's error output, names the files that its policy blocked."""


class Supervisor:
    """The calls that a sandbox makes on its event loop. As it is here, it changes nothing."""

    def restrict(self, overlay: Overlay) -> Overlay:
        """Return the overlay that a run gets in place of its caller's. Raising prevents the run."""
        return overlay

    def is_result_ignored(self, label: str) -> bool:
        """Say whether nobody reads such a run's result. A later one repeats its quarantines."""
        return False

    def on_open(self, gate: ProxyPolicy) -> None:
        """Take the gate of the sandbox's proxy, before the first run."""

    def on_start(self, label: str, child: Child, find_refused_files: FindRefusedFiles) -> None:
        """Note a process that `run` or `spawn` has started."""

    def on_result(self, result: RunResult) -> None:
        """Note what `run` is about to return."""

    def on_close(self) -> None:
        """Note that `close` has ended, whether or not it failed. It may be called again."""
