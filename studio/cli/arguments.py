"""Every command and flag. The names are public: add to them, and never change one."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from studio import __version__

REFUSED = 125  # `exec` keeps the low exit statuses for the program that it runs.
TEMPLATE_KINDS = "turn-start, turn-end, tool-start, tool-end, transform, inbound or outbound"


class _Default(int):
    """A flag's default, which `is` tells from the same number typed."""


USUAL_ROUNDS = _Default(3)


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
    new.add_argument(
        "--starter", default="platformer", help="such as top-down, puzzle, three or godot"
    )
    make = _turn(command("make", "Run one turn in the game's latest chat. Makes DIR if missing."))
    make.add_argument("prompt", metavar="PROMPT")
    make.add_argument("--tools", metavar="A,B", help="only these, for this turn; or none")
    make.add_argument("--approvals", choices=["never"], help="ask for nothing, for this turn")
    _tester(_turn(command("review", "Have a fresh model context play and judge the game.")))
    improve = _turn(command("improve", "Work through the plan in rounds, within a budget."))
    _tester(improve)
    improve.add_argument("--goal", metavar="TEXT", default="", help="what to work towards")
    improve.add_argument(
        "--rounds",
        metavar="N",
        type=int,
        default=USUAL_ROUNDS,
        help="3, unless minutes or dollars are given",
    )
    improve.add_argument("--minutes", metavar="N", type=int, help="stop after working this long")
    improve.add_argument("--dollars", metavar="N", type=float, help="stop after spending this")
    improve.add_argument("--tokens", metavar="N", type=int, help="stop after spending this many")
    resume = command("continue", "Pick up the latest chat's turn or run, if it was cut short.")
    resume.set_defaults(module="make", profile=None, new_chat=False)
    resume.add_argument("folder", metavar="DIR", type=_path)
    resume.add_argument("--json", action="store_true", help="print one event a line")
    _model(resume)
    _send(command("send", "Pass outside text, such as a player's report, through your handlers."))
    template = command("template", "Write a hook or a handler to start from, and print where.")
    template.add_argument("kind", metavar="KIND", help=TEMPLATE_KINDS)
    template.add_argument("name", metavar="NAME", nargs="?", help="the kind, by default")
    template.add_argument("--profile", metavar="NAME", help="for this profile alone")
    _model(command("rpc", "Serve JSON-RPC 2.0 on stdin and stdout, one message a line."))
    checkpoint = _checkpoints(command("checkpoint", "Save the game's files as they are."))
    checkpoint.add_argument("--label", default="Saved by hand")
    _checkpoints(command("history", "List the game's checkpoints, oldest first."))
    rewind = _checkpoints(command("rewind", "Restore a checkpoint, after saving the present."))
    rewind.add_argument("id", metavar="ID")
    rewind.add_argument("--keep-mine", action="store_true", help="keep what you changed by hand")
    rewind.add_argument(
        "--delete-unsaved", action="store_true", help="delete commands' unsaved output for good"
    )
    rewind.add_argument("--chat", action="store_true", help="take the latest chat back too")
    _exec(command("exec", "Run one process in the sandbox."))
    install = command("install", "Install the game's packages. Calling it is the consent.")
    install.add_argument("folder", metavar="DIR", type=_path)
    install.add_argument(
        "--allow-domain", metavar="HOST", action="append", default=[], help="open this site too"
    )
    install.add_argument("--update-lock", action="store_true", help="let the lock file change")
    _export(command("export", "Build the game afresh, check it, and save it as a zip or one file."))
    _publish(command("publish", "List the game's files, ask, and put them on Netlify or itch.io."))
    _page_kit(command("page", "Save a cover, screenshots, a GIF and words for its page."))
    _art(command("art", "Install the art library, add a zip of your own to it, or search it."))
    sites = command("sites", "List the outside sites that the game's page may load from.")
    sites.add_argument("folder", metavar="DIR", type=_path)
    for flag in ("--allow", "--block"):
        sites.add_argument(flag, metavar="HOST[:PORT]", action="append", default=[])
    sites.add_argument("--json", action="store_true")
    playtest = command("playtest", "Play a game in the sandbox, and report what is wrong.")
    playtest.add_argument("folder", metavar="DIR", type=_path)
    playtest.add_argument("--json", action="store_true")
    check = command("check", "Run the game's checks, or those that are named.")
    check.add_argument("folder", metavar="DIR", type=_path)
    check.add_argument("names", metavar="NAME", nargs="*")
    check.add_argument("--json", action="store_true")
    plan = command("plan", "Show the game's plan, and what is proven.")
    plan.add_argument("folder", metavar="DIR", type=_path)
    plan.add_argument("--json", action="store_true")
    explain = command("explain", "Say whether the agent could run a command, and why.")
    explain.add_argument("-C", dest="folder", metavar="DIR", type=_path, default=Path())
    explain.add_argument("text", metavar="COMMAND")
    explain.add_argument("--json", action="store_true")
    doctor = command("doctor", "Check this computer, and say how to mend what is wrong.")
    job = doctor.add_mutually_exclusive_group()
    job.add_argument("--fix", metavar="CODE", help="apply that problem's first fix")
    job.add_argument("--self-test", action="store_true", help="try it all on a throw-away game")
    doctor.add_argument(
        "--install-agents", action="store_true", help="with --self-test: first install each agent"
    )
    doctor.add_argument("--json", action="store_true")
    policy = command("policy", "Print how a platform would start a command in the game.")
    policy.add_argument("-C", dest="folder", metavar="DIR", type=_path, default=Path())
    policy.add_argument("--platform", choices=["linux", "macos", "windows"], type=str.lower)
    quarantine = command("quarantine", "List what was taken out of games, or put it back.")
    quarantine.add_argument("--put-back", metavar="ID")
    quarantine.add_argument("--json", action="store_true")

    arguments, unknown = parser.parse_known_args(words)
    # Python 3.11's argparse gives up on an optional word that follows a flag.
    late = {"send": "text", "template": "name"}.get(arguments.command)
    if late and getattr(arguments, late) is None:
        rest = _Parser(add_help=False)
        rest.add_argument(late, nargs="?")
        unknown = rest.parse_known_args(unknown, arguments)[1]
    if arguments.command == "check":
        arguments.names += [word for word in unknown if not word.startswith("-")]
        unknown = [word for word in unknown if word.startswith("-")]
    if unknown:
        at_fault = commands.choices.get(arguments.command, parser)
        at_fault.error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _engine(text: str) -> str:
    name = text.strip().lower()
    if name not in ("builtin", "claude", "codex", "opencode") and not name.startswith("acp:"):
        raise argparse.ArgumentTypeError("choose builtin, claude, codex, opencode or acp:NAME")
    return name


def _checkpoints(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.set_defaults(module="checkpoints")
    parser.add_argument("folder", metavar="DIR", type=_path)
    parser.add_argument("--json", action="store_true")
    return parser


def _model(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The key comes from STUDIO_API_KEY, or else from the keyring."
    engines = "builtin, claude, codex, opencode, or acp:NAME from Settings"
    parser.add_argument("--engine", metavar="NAME", type=_engine, help=engines)
    parser.add_argument("--signed-in", action="store_true", help="use that agent's own sign-in")
    parser.add_argument("--provider", choices=["openai", "anthropic", "ollama"], type=str.lower)
    parser.add_argument("--base-url", metavar="URL")
    parser.add_argument("--model", metavar="NAME")
    parser.add_argument("--effort", choices=["default", "low", "medium", "high"], type=str.lower)
    parser.add_argument("--context-tokens", metavar="N", type=int, help="the model's context size")


def _turn(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.set_defaults(module="make")
    parser.add_argument("folder", metavar="DIR", type=_path)
    _model(parser)
    parser.add_argument("--profile", metavar="NAME", help="another one starts a new chat")
    parser.add_argument("--new-chat", action="store_true")
    parser.add_argument("--json", action="store_true", help="print one event a line")
    return parser


def _tester(parser: argparse.ArgumentParser) -> None:
    about = "the model that tests: a saved one, or one on the same server"
    parser.add_argument("--tester-model", metavar="NAME", help=about)


def _send(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path)
    add("text", metavar="TEXT", nargs="?", help="read from stdin if left out")
    add("--from", dest="identity", metavar="IDENTITY", default="anonymous", help="who sent it")
    _model(parser)
    add("--json", action="store_true", help="print the outcome as one object")


def _art(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("install", help="download the library")
    actions.add_parser("add", help="make a zip into a pack").add_argument("zip", metavar="ZIP")
    search = actions.add_parser("search", help="list the ids of the best matches")
    search.add_argument("words", metavar="WORD", nargs="+")


def _export(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path)
    add("out", metavar="OUT", type=_path, help="NAME.zip for itch.io, NAME.html for one file")
    add("--checkpoint", metavar="ID", help="export this instead of the present game")
    targets = ("web", "linux", "windows", "macos")
    add("--target", choices=targets, help="for a Godot game, which is linux unless you say")
    add("--anyway", action="store_true", help="write it even if a check fails")
    add("--pictures", action="store_true", help="put a cover and screenshots beside it")
    add("--install", action="store_true", help="fetch packages, if the build lacks them")
    add("--json", action="store_true")


def _publish(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path)
    add("host", choices=("netlify", "itch"))
    add("--page", metavar="ADDRESS", help="the game's page on itch.io; it is remembered")
    add("--new-address", action="store_true", help="make a new site on Netlify")
    add("--checkpoint", metavar="ID", help="publish this instead of the present game")
    add("--install", action="store_true", help="fetch packages, if the build lacks them")
    add("--forget-token", action="store_true", help="only remove the host's token from the keyring")


def _page_kit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path)
    add("out", metavar="OUT", type=_path, help="a new folder")
    add("--cover", metavar="PICTURE", type=_path, help="make the cover of this")
    add("--check", metavar="NAME", default="", help="cut the GIF from this check")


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
    add("--processes", metavar="N", type=int, help="no limit by default")
    add("--disk-reserve", metavar="MIB", type=int, help="free space to keep; none by default")
    add("--report", metavar="FILE", type=_path, help="write the result there as JSON")
    add("argv", metavar="-- ARGV", nargs=argparse.REMAINDER)
