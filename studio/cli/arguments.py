"""Every command and flag. These names are a promise: add to them, and never change one."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from studio import __version__

REFUSED = 125  # `exec` keeps the low exit statuses for the program that it runs.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print(f"{self.prog}: {message}. See '{self.prog} --help'.", file=sys.stderr)
        sys.exit(REFUSED if self.prog.endswith(" exec") else 2)


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="studio",
        description="Make browser games with a sandboxed agent. With no command, opens the window.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"Playpen Studio {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    command("open", "Open a game in the window.").add_argument("folder", metavar="DIR", type=_path)
    new = command("new", "Make a game from a starter.")
    new.add_argument("folder", metavar="DIR", type=_path)
    new.add_argument("--starter", default="platformer", help="platformer, top-down or puzzle")
    _make(command("make", "Run one turn in the game's latest chat."))
    _exec(command("exec", "Run one process in the sandbox."))
    quarantine = command("quarantine", "List what was taken out of games, or put it back.")
    quarantine.add_argument("--put-back", metavar="ID")
    quarantine.add_argument("--json", action="store_true")

    arguments, unknown = parser.parse_known_args(words)
    if unknown:
        at_fault = commands.choices.get(arguments.command, parser)
        at_fault.error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _make(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The key comes from STUDIO_API_KEY, or else from the keyring."
    parser.add_argument("folder", metavar="DIR", type=_path, help="the game; made if it is missing")
    parser.add_argument("prompt", metavar="PROMPT")
    parser.add_argument("--engine", choices=["builtin"], default="builtin")
    parser.add_argument("--provider", choices=["openai", "anthropic", "ollama"], type=str.lower)
    parser.add_argument("--base-url", metavar="URL")
    parser.add_argument("--model", metavar="NAME")
    parser.add_argument("--effort", choices=["default", "low", "medium", "high"], type=str.lower)
    parser.add_argument("--context-tokens", metavar="N", type=int, help="the model's context size")
    parser.add_argument("--new-chat", action="store_true")
    parser.add_argument("--json", action="store_true", help="print one event a line")


def _exec(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exits with the program's status, 128 + a signal, 124 at the timeout, "
        "125 if refused or there is no sandbox, and 127 if the program is not found."
    )
    add = parser.add_argument
    add("-C", dest="folder", metavar="DIR", type=_path, default=Path(), help="the game")
    for flag, metavar, summary in (
        ("--write", "PATH", "also open this for writing"),
        ("--read", "PATH", "also open this for reading"),
        ("--deny-read", "PATH", "hide this"),
        ("--deny-write", "PATH", "make this read-only"),
        ("--allow-domain", "HOST[:PORT]", "open this site; *.example.com opens those below it"),
        ("--intranet", "HOST[:PORT]", "open this site, even at a private address"),
        ("--deny-domain", "HOST[:PORT]", "keep this site closed"),
        ("--env", "NAME=VALUE", "set a variable"),
    ):
        add(flag, metavar=metavar, action="append", default=[], help=summary)
    add("--expose", metavar="PORT", type=int, action="append", default=[], help="serve it here too")
    add("--git", action="store_true", help="let it write in .git, hooks and config aside")
    add("--timeout", metavar="S", type=float, help="seconds; no limit by default")
    add("--memory", metavar="MIB", type=int, help="no limit by default")
    add("--report", metavar="FILE", type=_path, help="write the result there as JSON")
    add("argv", metavar="-- ARGV", nargs=argparse.REMAINDER)
