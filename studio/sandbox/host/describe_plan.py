"""A launch plan as text, for `studio policy`. Changes nothing and starts nothing.

For a game on this machine and its own platform, the policy is the one that a run would get. For
any other, it is that of a plain game, with every path as it was given.
"""

import os
import re
import shlex
import sys
from collections.abc import Sequence

from .. import launch
from ..environment import build_environment
from ..launch import Launch
from ..linux.launcher import Argument
from ..linux.plan import plan
from ..macos.confinement import confine, environment
from ..macos.layout import MACOS, SANDBOX_EXEC
from ..macos.profile import profile
from ..policy.base_policy import BasePolicy, SystemLayout, linux_layout
from ..policy.file_policy import FilePolicy
from ..policy.paths import join
from ..policy.policy_builder import BuiltPolicy, PolicyBuilder
from ..policy.rules import PathRules
from ..policy.secret_paths import known_secrets
from ..protection import git
from ..protection.names import AGENT_SETTINGS, NameIndex
from ..protection.record import GameRecord, RunRecord

RUNNING = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")

_PROXY_PORT = 50000  # Any free one is taken.
_COMMAND = ["COMMAND"]
_LINE = " \\\n  "
_PRIVATE = (launch.HOME, launch.SCRATCH, launch.CACHE, launch.GIT_CONFIG, launch.TMP)
_HOME = re.compile(r"/(Users|home)/[^/]+")


def describe(platform: str, folder: str, games_root: str, path: str) -> str:
    """Describe how a run in `folder` would be started on a platform.

    `path` is the PATH for toolchains. Raises Refused for a folder that cannot be a game.
    """
    if platform == "windows":
        from ..windows.plan import describe as describe_windows

        return describe_windows(folder, games_root)
    layout = MACOS if platform == "macos" else linux_layout()
    if platform == RUNNING and os.path.isdir(folder):
        rules = PathRules.of(writable=[folder])
        base = BasePolicy(
            rules,
            secret_paths=(),
            games_root=games_root,
            other_games=(),
            scratch_dir=None,
            own_home=None,
            path=path,
            layout=layout,
        )
        built, variables = _build_policy(base, rules), base.variables
        folder, games_root = base.disk().resolve(rules.writable[0]).real, base.games_root or ""
    else:
        built, variables = _example_policy(layout, folder, games_root), {}
    env = build_environment(
        allowed=variables,
        home=launch.HOME,
        scratch=launch.SCRATCH,
        cache=launch.CACHE,
        git_config=launch.GIT_CONFIG,
        proxy_url=f"http://run:PASSWORD@127.0.0.1:{_PROXY_PORT}",
        extra={},
        replace=False,
    )
    private = {inner: f"/PRIVATE/{inner.rpartition('/')[2]}" for inner in _PRIVATE}
    run = Launch(_COMMAND, folder, env, built.policy, private, "", False, None, None, built.record)
    run = run._replace(placeholders=built.missing.keys())
    lines = _macos(run, games_root) if platform == "macos" else _linux(run)
    note = (
        f"# Words in capitals, and the proxy's port {_PROXY_PORT}, stand for what a run is given."
    )
    return "\n".join([note, *lines])


class _NoLiveRuns:
    def classify(self, game: str, paths: list[str], game_record: GameRecord) -> None:
        game_record.trusted += paths


def _build_policy(base: BasePolicy, rules: PathRules) -> BuiltPolicy:
    builder, index = PolicyBuilder(base, rules, git_writable=False), NameIndex()
    try:
        builder.protect_games(_NoLiveRuns(), index)
    finally:
        index.close()
    builder.built.policy.kinds.update(builder.built.missing)
    return builder.built


def _example_policy(layout: SystemLayout, game: str, games_root: str) -> BuiltPolicy:
    """Make up a plain game's policy, without looking at the disk."""
    named = _HOME.match(game)
    home = named[0] if named else os.path.expanduser("~")
    policy = FilePolicy(system=set(layout.system), hidden={home, games_root}, writable={game})
    for secret in known_secrets([home], {}, layout.secrets):
        policy.secrets[secret.path] = f"it holds {secret.reason}"
        policy.kinds[secret.path] = "dir" if secret.is_folder else "file"
    policy.deny_write = {join(game, ".claude"): AGENT_SETTINGS, join(game, ".git"): git.READ_ONLY}
    policy.kinds.update(dict.fromkeys((*layout.system, game, *policy.deny_write), "dir"))
    return BuiltPolicy(policy, RunRecord(games={game: GameRecord()}))


def _linux(run: Launch) -> list[str]:
    private = {inner: real for inner, real in run.private.items() if inner != launch.GIT_CONFIG}
    planned = plan(
        run._replace(private=private),
        seccomp=b"",
        bind_by_fd=False,
        fixed_anchors=set(),
        as_root=sys.platform == "linux" and os.getuid() == 0,
    )
    heading = "# It starts in the sandbox's own network, whose only way out is the proxy."
    return [heading, _wrapped(["bwrap", *map(_word, planned.options), "--", *planned.command])]


def _word(argument: Argument) -> str:
    return argument if isinstance(argument, str) else "DESCRIPTOR"


def _macos(run: Launch, games_root: str) -> list[str]:
    places = {inner: real for inner, real in run.private.items() if inner != launch.TMP}
    made = profile(confine(run, places, games_root, ()), ports=[_PROXY_PORT], mark="RUN")
    variables = [f"{name}={_quoted(value)}" for name, value in environment(run.env, places).items()]
    command = _wrapped(made.command(SANDBOX_EXEC, "PROFILE", run.argv))
    return [*variables, command, "", "# PROFILE", made.text]


def _wrapped(argv: Sequence[str]) -> str:
    """Quote an argv, with one option on each line."""
    return "".join(f"{_LINE if word.startswith('-') else ' '}{_quoted(word)}" for word in argv)[1:]


def _quoted(word: str) -> str:
    """Quote a word for a shell. Control characters are escaped, so none can drive a terminal."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(map(_escaped, word)) + "'"


def _escaped(character: str) -> str:
    if character.isprintable() and character not in "'\\":
        return character
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
