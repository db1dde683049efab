"""Programs that run another command, and where in their words that command is."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from studio.guard.gate.options import OptionSyntax, parse
from studio.guard.gate.words import SPLIT, UNKNOWN, is_known, may_be_several, set_of


@dataclass
class WrappedCommand:
    """What a wrapper would run: programs with their words, shell scripts, or its own input."""

    calls: list[list[str]] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    runs_input: bool = False
    is_sure: bool = True


SHELLS = set_of("sh dash bash rbash ash hush zsh ksh ksh93 mksh yash posh csh tcsh fish")
_STANDARD_INPUT = re.compile(r"(.*/)?(dev/+stdin|fd/+\d+)")

_PREFIXES: dict[str, tuple[OptionSyntax, int]] = {
    # The options that take a value, and how many words stand between those and the command.
    "builtin": (OptionSyntax(), 0),
    "busybox": (OptionSyntax(), 0),
    "caffeinate": (OptionSyntax("tw"), 0),
    "chrt": (OptionSyntax("TPD", "sched-runtime sched-period sched-deadline"), 1),
    "corepack": (OptionSyntax(), 0),
    "exec": (OptionSyntax("a"), 0),
    "ionice": (OptionSyntax("cnpPu", "class classdata pid pgid uid"), 0),
    "nice": (OptionSyntax("n", "adjustment"), 0),
    "nohup": (OptionSyntax(), 0),
    "setsid": (OptionSyntax(), 0),
    "stdbuf": (OptionSyntax("ioe", "input output error"), 0),
    "taskset": (OptionSyntax(), 1),
    "time": (OptionSyntax("fo", "format output"), 0),
    "timeout": (OptionSyntax("ks", "kill-after signal"), 1),
    "toybox": (OptionSyntax(), 0),
    "xvfb-run": (
        OptionSyntax("efnpsw", "error-file auth-file server-num xauth-protocol server-args wait"),
        0,
    ),
}
_ENV = OptionSyntax("uCSPa", "unset chdir split-string argv0")
_XARGS = OptionSyntax(
    "adEILnPsJRS",
    "arg-file delimiter max-args max-procs max-chars process-slot-var",
    joined="eil",
)
_NPM = OptionSyntax(
    "cpwC",
    "call package workspace prefix cache registry loglevel userconfig script-shell shell "
    "node-options filter dir cwd",
)
_GNU_ON_MACOS = {f"g{name}": name for name in ("env", "find", "nice", "time", "timeout", "xargs")}


def unwrap(name: str, arguments: list[str]) -> WrappedCommand | None:
    """Find what a wrapper would run. Return None for a program that is no wrapper."""
    name = _GNU_ON_MACOS.get(name, name)
    if name in _PREFIXES:
        syntax, between = _PREFIXES[name]
        _, rest, is_sure = parse(arguments, syntax)
        is_sure &= not any(map(may_be_several, rest[:between]))
        return WrappedCommand([rest[between:]], is_sure=is_sure)
    if name in SHELLS:
        return _shell(arguments)
    return _OTHERS[name](arguments) if name in _OTHERS else None


def _shell(arguments: list[str]) -> WrappedCommand:
    letters, at = "", 0
    while at < len(arguments) and arguments[at].startswith(("-", "+")):
        word = arguments[at]
        at += 1
        if word in ("-", "--"):
            break
        if word in ("--version", "--help"):
            return WrappedCommand()
        if word.startswith("--"):
            at += word in ("--rcfile", "--init-file")
        else:
            letters += word
            at += word.count("o") + word.count("O")
    first = arguments[at : at + 1]
    is_sure = all(map(is_known, arguments[:at]))
    if "c" in letters:
        return WrappedCommand(scripts=first, runs_input="s" in letters, is_sure=is_sure)
    if "s" in letters or not first:
        return WrappedCommand(runs_input=True, is_sure=is_sure)
    # With -n a file is only checked, so its name does not matter.
    only_checks = letters == "-n" and len(arguments) == at + 1
    return WrappedCommand() if only_checks else _source(first, is_sure)


def _source(arguments: list[str], is_sure: bool = True) -> WrappedCommand:
    file = "".join(parse(arguments, OptionSyntax()).rest[:1])
    runs_input = bool(_STANDARD_INPUT.fullmatch(file))
    is_first_input = file.endswith(("stdin", "/0"))
    return WrappedCommand(
        runs_input=runs_input,
        is_sure=is_sure and is_known(file) and (is_first_input or not runs_input),
    )


def _env(arguments: list[str]) -> WrappedCommand:
    parsed = parse(arguments, _ENV, until=("S", "split-string"))
    rest = parsed.rest
    for text in parsed.values("S", "split-string"):
        is_sure = parsed.is_sure and is_known(text) and not re.search(r"[\\#]", text)
        try:
            split = shlex.split(re.sub(r"\$\{\w+\}", UNKNOWN, re.sub(r"\\_|[\v\f]", " ", text)))
        except ValueError:
            return WrappedCommand(is_sure=False)
        return WrappedCommand([["env", *split, *rest]], is_sure=is_sure)
    count = next((at for at, word in enumerate(rest) if "=" not in word and word != "-"), len(rest))
    is_sure = parsed.is_sure and not any(SPLIT in word for word in rest[:count])
    return WrappedCommand([rest[count:]], assignments=rest[:count], is_sure=is_sure)


def _xargs(arguments: list[str]) -> WrappedCommand:
    parsed = parse(arguments, _XARGS)
    call = parsed.rest or ["echo"]
    holes = [
        value or "{}"
        for name, value in parsed.options
        if name in ("I", "i", "J") or (len(name) > 1 and "replace".startswith(name))
    ]
    for hole in holes[-1:]:
        call = [word.replace(hole, UNKNOWN) for word in call]
    return WrappedCommand([call if holes else [*call, SPLIT]], is_sure=parsed.is_sure)


def _find(arguments: list[str]) -> WrappedCommand:
    inner = WrappedCommand()
    call: list[str] | None = None
    for before, word in zip(["", *arguments], arguments, strict=False):
        if call is None:
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                call = []
                inner.calls.append(call)
        elif word == ";" or (before, word) == ("{}", "+"):
            call = None
        else:
            # What find fills in starts with one of its starting points, so never with a dash.
            call.append(word.replace("{}", f"./{UNKNOWN}"))
    return inner


def _command(arguments: list[str]) -> WrappedCommand:
    parsed = parse(arguments, OptionSyntax())
    return (
        WrappedCommand()
        if parsed.values("v", "V")
        else WrappedCommand([parsed.rest], is_sure=parsed.is_sure)
    )


def _eval(arguments: list[str]) -> WrappedCommand:
    return WrappedCommand(scripts=[" ".join(arguments[arguments[:1] == ["--"] :])])


def _trap(arguments: list[str]) -> WrappedCommand:
    return WrappedCommand(scripts=parse(arguments, OptionSyntax()).rest[:1])


def _alias(arguments: list[str]) -> WrappedCommand:
    """Take each alias's value for a script, followed by any words, as where it is used."""
    values = [word.partition("=")[2] for word in arguments if "=" in word]
    scripts = [f'{value} "$@"' for value in values]
    return WrappedCommand(scripts=scripts, is_sure=all(map(is_known, arguments)))


def _hash(arguments: list[str]) -> WrappedCommand:
    return WrappedCommand(
        [[path, SPLIT] for path in parse(arguments, OptionSyntax("p")).values("p")]
    )


def _watch(arguments: list[str]) -> WrappedCommand:
    parsed = parse(arguments, OptionSyntax("nq", "interval equexit", joined="d"))
    if parsed.values("x", "exec"):
        return WrappedCommand([parsed.rest], is_sure=parsed.is_sure)
    return WrappedCommand(scripts=[" ".join(parsed.rest)], is_sure=parsed.is_sure)


def _flock(arguments: list[str]) -> WrappedCommand:
    _, rest, is_sure = parse(arguments, OptionSyntax("wE", "wait timeout conflict-exit-code"))
    is_sure &= not any(map(may_be_several, rest[:1]))
    if rest[1:2] in (["-c"], ["--command"]):
        return WrappedCommand(scripts=rest[2:3], is_sure=is_sure)
    return WrappedCommand([rest[1:]], is_sure=is_sure)


def _npx(arguments: list[str]) -> WrappedCommand:
    parsed = parse(arguments, _NPM)
    inner = WrappedCommand(scripts=parsed.values("c", "call"), is_sure=parsed.is_sure)
    inner.runs_input = not arguments  # With nothing to run, it starts a shell.
    if parsed.rest:
        package, *rest = parsed.rest
        inner.calls.append([re.sub(r"(?<=\w)@[^/@]*$", "", package), *rest])
        if " " in package or parsed.values("shell-mode"):  # It is handed to a shell.
            inner.scripts.append(" ".join(parsed.rest))
    return inner


def _package_manager(arguments: list[str]) -> WrappedCommand:
    rest = parse(arguments, _NPM).rest
    if not rest or rest[0] not in ("exec", "exe", "x", "dlx"):
        return WrappedCommand()
    inner = _npx([*arguments[: -len(rest)], *rest[1:]])
    for call in inner.calls:
        if "--" in call[1:]:
            call.remove("--")
    return inner


def _cross_env(arguments: list[str]) -> WrappedCommand:
    return _env(["--", *arguments])


def _concurrently(arguments: list[str]) -> WrappedCommand:
    return WrappedCommand(scripts=[word for word in arguments if not word.startswith("-")])


_OTHERS: dict[str, Callable[[list[str]], WrappedCommand]] = {
    ".": _source,
    "source": _source,
    "alias": _alias,
    "command": _command,
    "concurrently": _concurrently,
    "cross-env": _cross_env,
    "env": _env,
    "eval": _eval,
    "find": _find,
    "flock": _flock,
    "hash": _hash,
    "trap": _trap,
    "watch": _watch,
    "xargs": _xargs,
    **dict.fromkeys(("npx", "pnpx", "bunx"), _npx),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _package_manager),
}
