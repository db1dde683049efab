"""Why a process did not run. Each type says whose fault it is."""

from typing import Literal, NamedTuple

# Programs read these. Add to them, and never respell one.
# fmt: off
SetupProblemCode = Literal[
    # Any platform.
    "nested_sandbox", "sandbox_broken", "sandbox_tool_missing", "unsupported_platform",
    # Linux, also inside WSL.
    "apparmor_blocks_sandbox", "user_namespaces_disabled", "user_namespaces_unsupported",
    # Windows.
    "drive_not_in_wsl", "game_in_other_distribution", "game_on_network_drive", "restart_pending",
    "virtualisation_off", "wsl_1", "wsl_broken", "wsl_missing", "wsl_no_distribution",
    "wsl_outdated", "wsl_python_missing", "wsl_too_old",
]
# fmt: on


class SandboxError(Exception):
    """The sandbox could not do its part. Nothing ran outside it."""


class Refused(SandboxError, ValueError):
    """The caller asked for something invalid, or for a rule that cannot be enforced."""


class Fix(NamedTuple):
    """One way to mend a SetupProblem."""

    label: str
    command: tuple[str, ...]
    """A fixed argv; empty when the label is all there is to do."""
    administrator: bool = True
    """Whether it must go through the system's password prompt."""


class SetupProblem(SandboxError):
    """This machine cannot sandbox until something is installed or switched on."""

    def __init__(
        self,
        code: SetupProblemCode,
        title: str,
        detail: str,
        fixes: tuple[Fix, ...] = (),
        evidence: str = "",
    ) -> None:
        super().__init__(f"{title}. {detail}")
        self.code = code
        self.title = title
        self.detail = detail
        self.fixes = fixes
        self.evidence = evidence
