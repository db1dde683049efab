"""`studio doctor --self-test`: tries the whole studio, and prints a report to send on."""

import argparse
import json
import sys

from studio.base.errors import StudioError
from studio.cli.terminal import without_controls, write_out
from studio.engines.external.catalogue import ENGINES
from studio.engines.external.installer import install_agent
from studio.engines.external.programs import find_agent
from studio.self_test.report import StepResult, as_fields, as_text, has_passed
from studio.self_test.runner import run_self_test


async def run(arguments: argparse.Namespace) -> int:
    for engine in ENGINES if arguments.install_agents else ():
        try:
            await find_agent(engine)
        except StudioError:
            await install_agent(engine, _tell)
    results = await run_self_test(_show_progress)
    report = json.dumps(as_fields(results)) if arguments.json else as_text(results)
    write_out(without_controls(report).encode(errors="replace") + b"\n")
    return 0 if has_passed(results) else 1


def _show_progress(result: StepResult) -> None:
    if result.status == "running":
        _tell(str(result))


def _tell(words: str) -> None:
    print(without_controls(words), file=sys.stderr, flush=True)
