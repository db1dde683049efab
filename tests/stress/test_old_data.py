"""What an earlier version wrote is whole in this one. Never change a folder to make this pass."""

import contextlib
import json
import sqlite3

import msgspec
import pytest

from studio.base.config.rules import load_rules
from studio.base.config.settings import load_settings
from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.sqlite.damaged_files import take_notices
from studio.core import Studio
from studio.engines.external.auth.auth_status import auth_status_of
from studio.engines.external.catalogue import named_agents
from studio.engines.mcp.config import load_servers
from studio.games.access.blocked_log import read_blocks
from studio.games.library import Library
from studio.guard.guardrails.index import read_guardrails
from studio.guard.profiles import load_profile
from studio.guard.profiles.env_file import profile_environment
from studio.hooks.index import scripts_of
from studio.sandbox.host.recovery import quarantined
from studio.skills.commands import expand
from studio.skills.memory import read_memory
from studio.skills.own_tools import own_tools
from studio.skills.skills import load_skill
from studio.ui.shell.layout import WindowLayout
from studio.workspace.assets import notes
from studio.workspace.tweaks.tweak_controller import TweakController
from tests.stress.old_folders import FOLDERS, HOME, copy_into, locate
from tests.support.servers.model_server import ModelServer
from tests.support.turns import choice_for


def holds(now, then):
    """Tell whether `now` has all that `then` had. Later versions may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def check_config():
    settings, profile = load_settings(), load_profile("slow")
    assert (settings.theme, settings.auto_reload, settings.models[0].model) == ("dark", True, "m")
    assert (profile.prompt, profile_environment(profile)) == ("Go slowly.", {"LEVEL": "2"})
    assert "Round." in load_skill(profile, "moons")
    assert "Hop more." in expand("/hop", profile)
    gentle = read_guardrails()[-1]
    assert (gentle.name, gentle.on, gentle.instructions) == (
        "Gentle",
        False,
        "Nothing frightening.",
    )
    assert [(s.entry.kind, s.path.is_file()) for s in scripts_of(None)] == [("turn-end", True)]
    assert [(s.name, s.hosts, s.enabled) for s in load_servers()] == [("atlas", ("a.test",), False)]
    assert (named_agents()[-1].name, named_agents()[-1].args) == ("Mine", ("acp",))
    assert (auth_status_of("claude").state, WindowLayout.load().chat_width) == ("good", 480)


def check_chats(studio, game, written):
    for session, seq, body in written:
        [event] = studio.store.events(session, after=seq - 1, limit=1)
        assert holds(json.loads(msgspec.json.encode(event)), json.loads(body)), body
    assert len({json.loads(body)["type"] for *_, body in written}) >= 22
    plans, first = (studio.chats.find(each.id) for each in studio.chats.list(game))
    assert (studio.chats.session(plans.id).name, plans.profile) == ("Plans", "slow")
    assert (plans.spending().cap_tokens, studio.store.draft(plans.id)) == (500_000, "And a comet")
    assert [each.text for each in first.queue.waiting()] == ["Then add stars"]
    assert [(f.name, f.data) for f in first.files_of(first.history()[1])] == [("idea.txt", b"Hop.")]
    [deleted] = {session for session, *_ in written} - {plans.id, first.id}
    studio.chats.restore(deleted)
    assert studio.chats.find(deleted).history()
    return first


async def check_game(studio, game):
    workspace = studio.workspace(game)
    assert workspace.access.restrictions().hides(game.folder / "diary.txt")
    assert "git push" in load_rules(game.id, game.folder).targets("deny", "Bash")[0]
    assert read_memory(game.id) == "Purple, always."
    assert "closed.test" in [each.target for each in read_blocks(game.id)]
    assert [each.name for each in own_tools(game.folder, workspace.access.restrictions())] == [
        "moons"
    ]
    assert notes.pending_lines(game, workspace.access.restrictions) == (
        "attachments/idea.txt: file",
    )
    assert game.thumbnail.read_bytes().startswith(b"\x89PNG")
    await (controller := TweakController(workspace)).refresh()
    assert (controller.value("speed"), controller.original("speed")) == (5, 3)
    [item] = quarantined()
    await studio.put_back(game, item.id)
    assert (game.folder / ".vscode/tasks.json").read_text() == "{}"


@pytest.mark.parametrize("version", FOLDERS, ids=lambda each: each.name)
async def test_everything_is_whole_and_work_goes_on(version, home):
    folder = copy_into(home, version)
    with contextlib.closing(sqlite3.connect(data_folder() / "chats.db")) as raw:
        written = raw.execute("SELECT session, seq, body FROM events").fetchall()
    with contextlib.closing(Library()) as library:
        [game] = library.listed()
        assert (game.name, library.games_root()) == ("Moon hop", HOME / "AI Games")
        permits = library.permits(game)
        assert (permits.of("site"), permits.of("page_site")) == (("maps.test",), ("fonts.test",))
    game = locate(folder)
    check_config()
    async with Studio(services=()) as studio:
        chat = check_chats(studio, game, written)
        await check_game(studio, game)
        with ModelServer() as server:
            assert (await chat.send("More", model=choice_for(server))).status == "completed"
            assert ("A moon game" in server.heard(), server.rejected) == (True, [])
        saved = chat.checkpoints.history()
        named = {each.id for each in chat.history() if isinstance(each, events.Checkpointed)}
        assert named < {each.id for each in saved}
        for checkpoint in {each.content: each for each in saved}.values():
            chat.checkpoints.copy_to(checkpoint.id, home / checkpoint.id)
        await chat.rewind(next(each.id for each in saved if each.label == "By hand"))
        assert '"value": 3' in (folder / "tweaks.json").read_text()
    assert take_notices() == []
