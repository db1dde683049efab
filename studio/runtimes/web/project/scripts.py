"""Works out, from their text, which of a game's scripts serves it and which builds it."""

import fnmatch
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Literal, NamedTuple

Effect = Literal["serves", "may_serve", "static", "builds", "may_build", "watches", "desktop"]

MAX_SCRIPTS = 300
MAX_SCRIPT_LENGTH = 4000
_MAX_NESTING = 8
_MAX_COMMANDS = 30

_DEV_NAMES = ("dev", "start", "serve", "develop", "server", "watch")
_BUILD_NAMES = (
    *("build:web", "build-web", "build", "build:prod", "build-prod", "build:production"),
    *("prod", "production", "dist", "bundle", "compile"),
)
# Scripts with these words in their names are not for playing, whatever they start.
_NOT_FOR_PLAYING = re.compile(
    r"(^|[^a-z])(tests?|e2e|lint|docs?|storybook|deploy|publish|release|analy[sz]e|coverage|"
    r"electron|tauri|android|ios|desktop|clean|prepare|(pre|post)?install)([^a-z]|$)"
)

_MANAGERS = {"npm", "yarn", "pnpm", "bun"}
_CHAINS = {"run-p", "run-s", "npm-run-all", "npm-run-all2"}
_SIDE_BY_SIDE = {"concurrently", "conc", "parallelshell"}
_PREFIXES = {"npx", "pnpx", "bunx", "cross-env", "cross-env-shell", "env", "dotenv", "exec"}
_DESKTOP = {"electron", "electron-forge", "electron-vite", "electron-builder", "nw", "tauri"}
_STATIC = {
    *("http-server", "serve", "live-server", "lite-server", "browser-sync", "sirv", "servor"),
    *("static-server", "five-server", "ws", "superstatic", "reload", "httpster", "ecstatic"),
}
_SERVERS = {"webpack-dev-server", "webpack-serve", "budo", "beefy", "wds", "web-dev-server"}
_SERVE_BY_DEFAULT = {"vite", "parcel", "wmr", "next", "rsbuild", "farm"}
_WITH_VERBS = {
    *("webpack", "webpack-cli", "rspack", "snowpack", "react-scripts", "craco", "ng", "astro"),
    *("vue-cli-service", "react-app-rewired", "nuxt", "nuxi", "svelte-kit", "kaplay", "brunch"),
}
_COMPILERS = {
    *("tsc", "esbuild", "rollup", "rolldown", "browserify", "babel", "swc", "tsup", "coffee"),
    *("microbundle", "webpack", "webpack-cli", "rspack"),
}
_RUNNERS = {"node", "nodemon", "tsx", "ts-node", "babel-node", "deno", "sh", "bash"}
_TASK_RUNNERS = {"gulp", "grunt", "make", "turbo", "nx", "lerna"}


class Scripts(NamedTuple):
    """The names of the scripts that serve and build a game, and what kind they are."""

    dev: str | None
    build: str | None
    bundles: bool
    """Whether a known bundler or compiler makes the game."""
    own_server: bool
    """Whether `dev` starts more than a plain server of files."""


def read_scripts(scripts: Mapping[str, str], packages: Mapping[str, str]) -> Scripts:
    reader = _Reader(scripts, packages)
    effects = {
        name: reader.script(name) for name in reader.scripts if not _NOT_FOR_PLAYING.search(name)
    }
    effects = {name: does for name, does in effects.items() if "desktop" not in does}
    hooks = {when + name for name in effects for when in ("pre", "post")}

    def by_name(names: tuple[str, ...]) -> list[str]:
        def rank(name: str) -> tuple[int, int]:
            head = re.split(r"[:_-]", name)[0]
            if name in names:
                return 0, names.index(name)
            return (1, names.index(head)) if head in names else (2, 0)

        return sorted(effects.keys() - hooks, key=lambda name: (rank(name), len(name), name))

    def serves(name: str) -> bool:
        does = effects[name]
        named = re.split(r"[:_-]", name)[0] in _DEV_NAMES[:-1]
        return "serves" in does or "static" in does or (named and "may_serve" in does)

    def builds(name: str) -> bool:
        does = effects[name]
        ends = not does & {"serves", "static", "watches"}
        return ends and ("builds" in does or name in _BUILD_NAMES or name.startswith("build"))

    def is_current(name: str) -> bool:
        """Rule out a plain server beside a build: what was built last may be stale."""
        return not (build and effects[name] == {"static"})

    build = next(filter(builds, by_name(_BUILD_NAMES)), None)
    servers = [name for name in by_name(_DEV_NAMES) if serves(name) and is_current(name)]
    dev = min(servers, key=lambda name: "serves" not in effects[name], default=None)
    serving = effects[dev] if dev else set()
    bundles = bool(serving & {"serves", "builds", "watches"}) or (
        build is not None and "builds" in effects[build]
    )
    return Scripts(dev, build, bundles, bool(serving & {"serves", "may_serve"}))


class _Reader:
    def __init__(self, scripts: Mapping[str, str], packages: Mapping[str, str]) -> None:
        self.scripts = dict(list(scripts.items())[:MAX_SCRIPTS])
        self._known: dict[str, set[Effect]] = {}
        self._matched: dict[str, set[Effect]] = {}
        self._rollup_serves = any(re.search(r"rollup.*(serve|-dev$)", name) for name in packages)

    def script(self, name: str, depth: int = 0) -> set[Effect]:
        if name not in self._known and name in self.scripts and depth < _MAX_NESTING:
            self._known[name] = set()  # Ends a loop of scripts.
            self._known[name] = self._line(self.scripts[name], depth + 1)
            self._known[name] |= self.script(f"pre{name}", depth + 1) & {"builds"}
        return self._known.get(name, set())

    def _line(self, text: str, depth: int) -> set[Effect]:
        commands = _commands(text[:MAX_SCRIPT_LENGTH]) if depth <= _MAX_NESTING else ()
        return {
            effect
            for words in islice(commands, _MAX_COMMANDS)
            for effect in self._command(words, depth)
        }

    def _command(self, words: list[str], depth: int) -> set[Effect]:
        while words and (words[0] in _PREFIXES or re.match(r"\w+=|-|\.env", words[0])):
            words = words[1:]
        if not words:
            return set()
        program = re.sub(r"(\.[cm]?js|\.cmd|@[\w.^~]+)$", "", re.split(r"[/\\]", words[0])[-1])
        rest = words[1:]
        plain = [word for word in rest if not word.startswith("-")]
        if program in _MANAGERS:
            return self._through_manager(rest, depth)
        if program in _CHAINS:
            return self._matching([word.split(" ")[0] for word in plain], depth)
        if program in _SIDE_BY_SIDE:
            short = [word.partition(":")[2] for word in plain if word.split(":")[0] in _MANAGERS]
            lines = (self._line(word, depth + 1) for word in plain)
            return self._matching(short, depth).union(*lines)
        if program == "node" and plain and "node_modules" in plain[0]:
            return self._command(rest[rest.index(plain[0]) :], depth)
        effects = _effects_of(program, rest, plain)
        if program == "rollup" and "watches" in effects and self._rollup_serves:
            return {"serves"}
        return effects

    def _through_manager(self, rest: list[str], depth: int) -> set[Effect]:
        if any(
            re.match(r"--(workspace|filter|prefix|cwd|dir)|-[wFCr]$|workspace", w) for w in rest
        ):
            return {"may_serve", "may_build"}  # It runs another folder's script.
        words = [word for word in rest if word not in ("run", "run-script", "exec", "dlx", "--")]
        while words and words[0].startswith("-"):
            del words[0]
        if not words or words[0] not in self.scripts:
            return self._command(words, depth)
        text = self.scripts[words[0]]
        if words[1:] and text.strip() in _SERVE_BY_DEFAULT | _WITH_VERBS:
            return self._command([text.strip(), *words[1:]], depth)
        return self.script(words[0], depth) | _added_by(words[1:])

    def _matching(self, patterns: list[str], depth: int) -> set[Effect]:
        found: set[Effect] = set()
        for pattern in patterns[:_MAX_COMMANDS]:
            if pattern not in self._matched and len(self._matched) < MAX_SCRIPTS:
                self._matched[pattern] = set()
                names = fnmatch.filter(self.scripts, pattern)
                self._matched[pattern] = {it for name in names for it in self.script(name, depth)}
            found |= self._matched.get(pattern, set())
        return found


def _added_by(flags: list[str]) -> set[Effect]:
    if any(re.match(r"--serve(dir)?(=|$)", flag) for flag in flags):
        return {"serves"}
    return {"watches"} if any(re.match(r"-c?wc?$|--watch", flag) for flag in flags) else set()


def _effects_of(program: str, rest: list[str], plain: list[str]) -> set[Effect]:
    added = _added_by(rest)
    if program in _DESKTOP:
        return {"desktop"}
    if program in _STATIC or "http.server" in rest or "SimpleHTTPServer" in rest:
        return {"static"}
    if program in _SERVERS:
        return {"serves"}
    if program in _SERVE_BY_DEFAULT:
        if "build" in plain:
            return added or {"builds"}
        if "watch" in plain:
            return {"watches"}
        if "preview" in plain or (program, plain) == ("next", ["start"]):
            return {"static"}
        return set() if {"lint", "optimize", "export"} & {*plain} else {"serves"}
    if program in _WITH_VERBS and plain[:1] in (["serve"], ["server"], ["s"], ["dev"], ["start"]):
        return {"serves"}
    if program == "watchify" or (program in _WITH_VERBS and plain[:1] == ["watch"]):
        return {"watches"}
    if program in _COMPILERS or (program in _WITH_VERBS and "build" in plain):
        return set() if "--noEmit" in rest else added or {"builds"}
    if program in _RUNNERS | _TASK_RUNNERS or program.endswith(".sh"):
        about = " ".join(plain).lower()
        if re.search(r"build|bundle|watch|log|copy|clean", about) and not re.search(
            r"serve|dev", " ".join(rest)
        ):
            return {"watches"} if added or "watch" in about else {"may_build"}
        return {"may_serve", "may_build"}
    return set()


def _commands(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars="&|;()")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = text.split()
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token.strip("&|;()"):
            words.append(token)
        elif words:
            yield words
            words = []
