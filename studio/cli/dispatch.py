"""Runs a command, and turns each expected failure into a sentence and an exit status."""

import argparse
import importlib
import io
import sys

from studio.base.errors import StudioError
from studio.base.sqlite.damaged_files import take_notices
from studio.cli.arguments import REFUSED
from studio.cli.terminal import complain
from studio.sandbox import SandboxError, SetupProblem


def run_command(arguments: argparse.Namespace) -> int:
    """Run the `run` of the command's module in `commands`, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    module = getattr(arguments, "module", arguments.command)
    try:
        status: int = importlib.import_module(f"studio.cli.commands.{module}").run(arguments)
    except SetupProblem as problem:
        complain(_with_fixes(problem))
    except (StudioError, SandboxError) as error:
        complain(str(error))
    except KeyboardInterrupt:
        return 130
    else:
        return status
    finally:
        for words in take_notices():
            complain(words)
    return REFUSED if arguments.command == "exec" else 1


def _with_fixes(problem: SetupProblem) -> str:
    from studio.setup.problems import from_sandbox
    from studio.setup.report import describe_problem

    return describe_problem(from_sandbox(problem))
