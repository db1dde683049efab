"""Runs untrusted processes. This package imports nothing else of the studio.

The names below are the public API; docs/reference/process-sandbox.md describes them. The rest of
the studio may also use `host`, the inner interface, and nothing else in here.
"""

from .child import Child
from .errors import Fix, Refused, SandboxError, SetupProblem
from .policy.rules import Overlay
from .process_sandbox import ProcessSandbox
from .results import Capabilities, RunResult, Violation

__all__ = [
    "Capabilities",
    "Child",
    "Fix",
    "Overlay",
    "ProcessSandbox",
    "Refused",
    "RunResult",
    "SandboxError",
    "SetupProblem",
    "Violation",
]
