"""Runs the script by which a backend proves itself."""

import contextlib
from collections.abc import Sequence

from .child import Collector
from .enforcer import probe_request
from .errors import SandboxError
from .policy.rules import PathRules
from .runner import SandboxRunner

_NOTHING_OPEN = PathRules()


async def run_probe(
    runner: SandboxRunner, argv: Sequence[str], paths: PathRules = _NOTHING_OPEN
) -> tuple[str, str]:
    """Run a command and return its output and errors. Raises SandboxError if it cannot start."""
    collector = Collector(4096, None, echo=False)
    child, _ = await runner.start(probe_request(argv, paths))
    try:
        result = await collector.collect(child, None)
    finally:
        with contextlib.suppress(SandboxError):  # It would hide the one that quotes the errors.
            await child.stop()
    runner.children.report_later(result.violations)
    return collector.stdout.text(), collector.stderr.text()
