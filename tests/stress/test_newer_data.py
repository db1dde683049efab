"""Each stored format, as a newer version left it, is refused or passed over and never changed."""

import contextlib
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from studio.base.config.rules import add_rule, load_rules, remove_rule, rules_path
from studio.base.config.settings import change_settings, load_settings
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.sqlite.damaged_files import take_notices
from studio.chat.store.chat_store import ChatStore
from studio.engines.external.catalogue import NamedAgent, named_agents, save_named_agent
from studio.engines.mcp.config import McpServerConfig, load_servers, remove_server, save_server
from studio.games.access.blocked_log import clear_blocks
from studio.games.access.restrictions import Restrictions
from studio.games.library import Library
from studio.guard.guardrails import editing as guardrails
from studio.guard.guardrails.index import read_guardrails
from studio.guard.profiles import editing as profiles
from studio.guard.profiles import load_profile
from studio.hooks import editing as hooks
from studio.hooks.index import scripts_of
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.recovery import discard, quarantined
from studio.setup.storage.freeing import free
from studio.setup.storage.measuring import Measurer
from studio.skills.own_tools import own_tools
from studio.ui.shell.layout import WindowLayout
from studio.workspace.tweaks.file import find_tweaks, save_values
from tests.stress.old_folders import FOLDERS, copy_into, locate
from tests.support.machine import put
from tests.support.turns import open_bench, run

DATABASES = {
    "chats.db": lambda: ChatStore().close(),
    "library.db": lambda: Library().close(),
    "blocked.db": lambda: clear_blocks("game"),
}
USES = {
    "settings.toml": (lambda _: load_settings(), lambda _: change_settings(theme="light")),
    "rules.toml": (
        lambda game: load_rules(None, game.folder),
        lambda game: add_rule(rules_path(None), "deny", "Bash(rm:*)", game.folder),
        lambda game: remove_rule(rules_path(None), "deny", "Bash(git push:*)"),
    ),
    "games/*/rules.toml": (
        lambda game: load_rules(game.id, game.folder),
        lambda game: add_rule(rules_path(game.id), "deny", "Bash(rm:*)", game.folder),
    ),
    "profiles/*/profile.toml": (
        lambda _: load_profile("slow"),
        lambda _: profiles.change_profile("slow", {"prompt": "Hurry."}),
        lambda _: profiles.change_variables("slow", {"LEVEL": "3"}),
        lambda _: profiles.copy_profile("slow", "slower"),
    ),
    "guardrails/guardrails.toml": (
        lambda _: read_guardrails(),
        lambda _: guardrails.change("Gentle", on=True),
        lambda _: guardrails.delete("Gentle"),
    ),
    "hooks/hooks.toml": (lambda _: scripts_of(None), lambda _: hooks.create("turn-end", "b", None)),
    "agents.toml": (lambda _: named_agents(), lambda _: save_named_agent(NamedAgent("B", "b"))),
    "mcp.toml": (
        lambda _: load_servers(),
        lambda _: save_server(McpServerConfig("b", "b"), is_new=True),
        lambda _: remove_server("atlas"),
    ),
    "../data/checkpoints/*/format.json": (
        lambda game: checkpoints_of(game).history(),
        lambda game: checkpoints_of(game).save("Mine", "manual"),
    ),
}


@pytest.fixture
def game(home):
    return locate(copy_into(home, FOLDERS[-1]))


def make_newer(*paths):
    assert paths
    for path in paths:
        text, count = re.subn(r'(version"? ?[=:] ?)\d+', r"\g<1>99", path.read_text(), count=1)
        assert count, path
        path.write_text(text)


def files_in(*folders):
    found = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return {path: path.read_bytes() for path in found if path.is_file()}


@pytest.mark.parametrize("name", USES)
def test_a_newer_file_is_refused_by_readers_and_writers(game, home, name):
    USES[name][0](game)
    make_newer(*(home / "studio/config").glob(name))
    before = files_in(home)
    for use in USES[name]:
        with pytest.raises(StudioError, match="newer Playpen Studio"):
            use(game)
    assert files_in(home) == before


@pytest.mark.parametrize("name", DATABASES)
@pytest.mark.parametrize("was_killed", [False, True])
def test_a_newer_database_is_refused_with_its_log_left_too(game, tmp_path, name, was_killed):
    DATABASES[name]()
    path, log = data_folder() / name, data_folder() / f"{name}-wal"
    with contextlib.closing(sqlite3.connect(shutil.copy(path, tmp_path))) as newer:
        newer.execute("PRAGMA user_version = 99")
        if was_killed:
            shutil.copy(tmp_path / log.name, log)
    if not was_killed:
        shutil.copy(tmp_path / name, path)
    before = files_in(path, log)
    with pytest.raises(StudioError, match="newer Playpen Studio"):
        DATABASES[name]()
    assert (files_in(path, log), take_notices()) == (before, [])


async def test_freeing_storage_leaves_newer_checkpoints(game):
    make_newer(*data_folder("checkpoints").glob("*/format.json"))
    before, parts = files_in(data_folder("checkpoints")), Measurer([game]).measure("checkpoints")
    assert "newer" in (await free("checkpoints", parts.parts, [game], lambda _: False))[0]
    assert files_in(data_folder("checkpoints")) == before


async def test_the_rest_is_passed_over_while_work_goes_on(game):
    data, [item] = data_folder(), quarantined()
    record = put(data / "sandbox/runs/0123", '{"version": 1, "placeholders": "another shape"}')
    newer = [record, data / "window.json", Path(item.kept_at).with_name("item.json")]
    newer += [game.folder / "tweaks.json", game.folder / "agent-tools/moons.json"]
    make_newer(*newer)
    newer += [shutil.copytree(each, each.with_name("2")) for each in list(data.glob("*/1"))]
    before = files_in(*newer)
    async with open_bench(game.folder) as bench:
        assert (await bench.results(run("echo alive")))[0].text == "alive"
    WindowLayout.load().save()
    discard(item.id)
    assert (quarantined(), own_tools(game.folder, Restrictions())) == ([], [])
    assert "version" in find_tweaks(game.folder, Restrictions()).mistakes[0].what
    with contextlib.suppress(StudioError):
        save_values(game.folder, Restrictions(), "tweaks.json", {"speed": (5.0, 6.0)})
    assert files_in(*newer) == before
