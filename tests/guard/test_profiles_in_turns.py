import json

import msgspec
import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.core import Studio
from studio.engines.tools.registry import TOOLS
from studio.guard.grants import Secrets
from studio.sandbox import Overlay
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import CANARY, put, studio_command
from tests.support.samples.served_games import put_served_game
from tests.support.servers.model_server import Call, ModelServer
from tests.support.turns import edit, read, run, write

GRANT = '[[grants]]\nname = "ART_TOKEN"\nsource = "environment"\nvariable = "MY_TOKEN"\n'


def offered(bench):
    return {tool["function"]["name"] for tool in bench.server.requests[-1].get("tools", [])}


async def test_read_only_plans_and_changes_nothing(bench):
    put(bench.folder / "a.txt", "old")
    bench.chat.use_profile("Read-Only")
    results = await bench.results(write("b.txt"), run("touch c"), read("a.txt"), "A plan.")
    assert [each.status for each in results] == ["error", "error", "ok"]
    assert offered(bench) >= {"list_files", "search", "read_file", "playtest", "play", "ask"}
    assert not any(TOOLS[name].writes_files for name in offered(bench))
    assert "Answer with a plan" in bench.server.heard()
    bench.chat.use_profile(make_profile("[sandbox]\nread_only = true"))
    await bench.results(write("b.txt"), run("touch c"), "Done.")
    assert [path.name for path in bench.folder.iterdir()] == ["a.txt"]


async def test_careful_asks_before_each_change_and_not_before_a_look(bench):
    put(bench.folder / "a.txt", "old")
    bench.chat.use_profile("careful")
    bench.answer_with("no")
    await bench.results(read("a.txt"), edit("a.txt", "old", "new"), run("touch b"), "Done.")
    assert [each.shown for each in questions(bench)] == ["a.txt\n\n- old\n+ new", "touch b"]
    assert [path.read_text() for path in bench.folder.iterdir()] == ["old"]
    bench.answer_with("once")
    await bench.results(edit("a.txt", "old", "new"), "Done.")
    assert (bench.folder / "a.txt").read_text() == "new"


async def test_hermetic_has_no_network_whatever_was_allowed_elsewhere(bench, web):
    set_rules(allow=["Domain(a.example.test)"])
    for kind in ("site", "page_site"):
        bench.chat.workspace.access.permits.give(kind, "a.example.test")
    fetch = run("curl -sf http://a.example.test/")
    assert (await bench.results(fetch, "Done."))[0].status == "ok"
    bench.chat.use_profile("hermetic")
    bench.answer_with("once")
    results = await bench.results(
        *(fetch, run("true", sites=["b.example.test"])),
        *(Call("install_packages", {"packages": ["a"]}), "Done."),
    )
    assert [each.status for each in results] == ["error"] * 3
    opened = Overlay(allowed_domains=["a.example.test"])
    await (await bench.chat.workspace.sandboxes.main()).run(
        fetch.arguments["command"], overlay=opened
    )
    assert (len(web.requests), questions(bench), bench.chat.workspace.access.sites()) == (1, [], ())


async def test_a_profile_stays_with_its_chat_and_a_turn_can_only_narrow_it(bench):
    bench.chat.use_profile("read-only")
    with pytest.raises(StudioError) as raised:
        bench.chat.send("more", model=bench.choice, tools=["write_file"])
    assert (raised.value.code, bench.chat.history()) == ("cannot_widen", [])
    bench.server.steps[:] = [read("a"), "Done."]
    await bench.chat.send("less", model=bench.choice, tools=[])
    assert (offered(bench), "does not allow" in bench.of(events.ToolResult)[0].text) == (
        set(),
        True,
    )
    async with Studio(services=()) as restarted:
        assert restarted.chat_for(bench.game).profile == "read-only"
        assert restarted.chats.create(bench.game).profile == "read-only"


async def test_a_profiles_env_reaches_its_own_commands_alone(bench):
    tell = run('echo "[$MOOD]"')
    bench.chat.use_profile(make_profile("version = 1", env='\ufeffexport MOOD="very calm"\r\n'))
    assert (await bench.results(tell, "Done."))[0].text == "[very calm]"
    bench.chat.use_profile("default")
    assert (await bench.results(tell, "Done."))[0].text == "[]"


async def test_a_grant_reaches_commands_and_its_value_is_never_shown_or_stored(
    bench, home, monkeypatch
):
    bench.chat.use_profile(make_profile(GRANT))
    ending = await bench.turn(run("touch ran"), "Done.")
    assert (ending.error.code, list(bench.folder.iterdir())) == ("secret_missing", [])
    monkeypatch.setenv("MY_TOKEN", CANARY)
    vars(bench.studio.secrets).update(vars(Secrets()))  # As at a launch with it set.
    length, *shown = await bench.results(
        run('printf %s "$ART_TOKEN" | wc -c'),
        run('echo "$ART_TOKEN" | tee t.txt; echo "$ART_TOKEN" | base64 >&2'),
        *(read("t.txt"), write("t.txt"), "Done."),
    )
    assert length.text == str(len(CANARY))
    assert [each.text.count("[secret ART_TOKEN]") for each in shown] == [2, 1, 0]
    assert "[secret ART_TOKEN]" in shown[-1].file.diff
    assert CANARY not in bench.server.heard() + str(bench.chat.history())
    await bench.results(
        run('echo "$ART_TOKEN" > t.txt'), run("curl $ART_TOKEN.example.test"), "Done."
    )
    bench.chat.use_profile("default")
    await bench.results(read("t.txt"), run("true", sites=[f"{CANARY}.example.test"]), "Done.")
    said = [each for each in bench.chat.history() if isinstance(each, events.ToolResult)]
    assert (CANARY in str(said), questions(bench)) == (False, [])


def test_another_profile_on_the_command_line_begins_another_chat(home):
    def make(*flags):
        server.steps[:] = [run("touch ran"), "Done."]
        flags = ("--base-url", f"{server.url}/v1", "--model", "m", "--json", *flags)
        return json.loads(studio_command("make", game, "go", *flags).stdout.splitlines()[0])

    game = home / "game"
    with ModelServer() as server:
        first, second = make("--profile", "read-only"), make()
        assert not (game / "ran").exists()
        third = make("--profile", "default")
    assert (game / "ran").exists()
    assert first["session"] == second["session"] != third["session"]
    assert "careful" in studio_command("make", game, "go", "--profile", "carful").stderr


async def test_a_new_chat_keeps_a_profile_that_cannot_be_read(bench):
    bench.chat.use_profile(make_profile("[sandbox]\nread_only = true"))
    make_profile("[sandbox]\nread_onli = true")
    bench.new_chat()
    with pytest.raises(StudioError, match="read_onli"):
        bench.start("Done.")


async def test_under_read_only_the_games_own_scripts_cannot_change_it(bench):
    put_served_game(bench.folder, before="try { require('fs').writeFileSync('x', '') } catch {}")
    for profile, changes in (("read-only", False), ("default", True)):
        bench.chat.use_profile(profile)
        await bench.chat.workspace.live.start()
        assert (bench.folder / "x").exists() is changes


async def test_instructions_that_fill_the_context_are_named(bench):
    bench.choice = msgspec.structs.replace(bench.choice, context_tokens=4096)
    assert (await bench.turn("Done.")).status == "completed"
    bench.chat.use_profile(make_profile(f'prompt = "{"word " * 2000}"'))
    assert "instructions alone" in (await bench.turn("Done.")).error.message
