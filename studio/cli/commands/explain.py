"""`studio explain`: prints the gate's verdict on a command."""

import argparse
import contextlib
import json

from studio.base.config.rules import load_rules
from studio.cli.terminal import without_controls
from studio.games.library import Library
from studio.guard.gate import judge


def run(arguments: argparse.Namespace) -> int:
    with contextlib.closing(Library()) as library:
        game = library.open(arguments.folder)
    verdict = judge(arguments.text, load_rules(game.id, game.folder))
    if arguments.json:
        print(json.dumps(verdict._asdict()))
    else:
        print(without_controls(f"{verdict.decision}: {verdict.reason}"))
        print(f".git is {'writable' if verdict.git_writable else 'read-only'}.")
    return 0
