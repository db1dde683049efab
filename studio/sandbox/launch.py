"""What a platform's backend is asked to start, and how it says that the run has ended."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from .policy import FilePolicy

# Where a sandboxed process finds the sandbox's private folders.
HOME = "/sandbox/home"
SCRATCH = "/sandbox/scratch"
CACHE = "/sandbox/cache"
GIT_CONFIG = "/sandbox/gitconfig"
TMP = "/tmp"


class Launch(NamedTuple):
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


class Ending(NamedTuple):
    exit_code: int
    cause: Literal["exited", "timeout", "stopped", "memory", "protection", "failed"]
    detail: str
    """For "protection" the path that changed, and for "failed" the backend's message."""
