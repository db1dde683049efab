"""What is open and blocked, as the real sandboxes have it."""

import pytest

from studio.base.config.rules import rules_path, written_in
from studio.base.errors import StudioError
from studio.games.access import blocked_log
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.blocked_log import BlockedAccess, add_blocks, read_blocks
from studio.guard.answers import AccessRequest
from studio.safety.access_summary import summarize_access
from studio.safety.safety_service import SafetyService
from studio.sandbox import Overlay
from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.guarding import make_profile, set_rules
from tests.support.machine import put
from tests.support.samples.served_games import put_served_game
from tests.support.servers.mcp import add_server
from tests.support.turns import run
from tests.support.waiting import until

FETCH = "curl -sf http://art.example.test/"


@pytest.fixture
def safety(bench):
    return SafetyService(bench.chat.workspace, lambda: bench.chat, bench.studio.store.cards)


def sites(safety):
    return {(each.site, each.party.role, each.span) for each in safety.sites(safety.policy())}


def close(safety, site):
    [entry] = [each for each in safety.sites(safety.policy()) if each.site == site]
    return safety.close(entry)


async def test_each_open_site_is_listed_with_its_source_and_can_be_closed(web, bench, safety):
    shared = ["Domain(*.shared.test)", "Domain(a.denied.test)", "Domain(asked.test)"]
    set_rules(allow=shared, deny=["Domain(*.denied.test)"], ask=["Domain(asked.test)"])
    set_rules(bench.game.id, allow=["Domain(Own.test)"])
    bench.chat.use_profile(make_profile('[sandbox]\nallowed_domains = ["mine.test:8443"]'))
    bench.answer_with("chat")
    await bench.results(run(FETCH, sites=["art.example.test"]), "Done.")
    assert sites(safety) == {
        ("*.shared.test", "agent", "rule"),
        ("own.test", "agent", "rule"),
        ("mine.test:8443", "agent", "profile"),
        ("art.example.test", "agent", "chat"),
    }

    assert close(safety, "art.example.test") == close(safety, "own.test") == ""
    assert "A new rule" in close(safety, "*.shared.test")
    assert "A new rule" in close(safety, "mine.test:8443")
    assert sites(safety) == set()
    assert written_in(rules_path(None))["allow"] == tuple(shared)
    await bench.results(run(f"{FETCH}; curl -sf http://a.shared.test http://own.test"), "Done.")
    assert len(web.requests) == 1


async def test_a_running_installs_site_is_listed_and_closes_under_it(web, bench, safety):
    sandbox = await bench.chat.workspace.sandboxes.main()
    script = f"{FETCH}; echo; read go; {FETCH}; echo $?; read go"
    overlay = Overlay(allowed_domains=["art.example.test", "other.test"])
    async with await sandbox.spawn(script, overlay=overlay, label="install") as child:
        assert await child.stdout.readline() == b"hello\n"
        assert ("art.example.test", "install", "run") in sites(safety)
        close(safety, "art.example.test")
        child.stdin.write(b"\n")
        assert await child.stdout.readline() == b"22\n"
        assert sites(safety) == {("other.test", "install", "run")}
    assert sites(safety) == set()
    [block] = await bench.chat.workspace.access.monitor.blocks()
    assert block[:4] == ("install", "The package install", "site", "art.example.test")
    assert (await safety.offer(block, safety.policy())).need is None


async def test_a_hosted_agent_and_an_mcp_server_are_followed_too(
    web, bench, safety, home, monkeypatch
):
    add_server(hosts=("sounds.test",))
    art, seen = put(home / "art/fox.txt"), []

    async def play(host):
        async with agent_tools(host) as agent:
            await agent.step(f"curl -sf http://tracker.test; cat {art} 2>&1")
            bench.answer_with("once")
            await agent.call_mcp("request_access", reason="Art.", sites=["art.example.test"])
            seen.extend([sites(safety), await agent.step(FETCH)])
            close(safety, "art.example.test")
            seen.append(await agent.step(FETCH))

    await Puppet(bench, monkeypatch).turn(play)
    assert seen[0] == {("sounds.test", "server", "run"), ("art.example.test", "agent", "run")}
    assert seen[1:] == ["hello", ""]
    assert sites(safety) == set()
    blocked = {each[:4] for each in await bench.chat.workspace.access.monitor.blocks()}
    assert ("agent", "The agent", "site", "tracker.test") in blocked
    assert ("agent", "The agent", "read", str(art)) in blocked

    own = await bench.chat.workspace.sandboxes.create("Codex", allowed_domains=["maker.test:443"])
    async with own:
        [entry] = safety.sites(safety.policy())
        assert entry.about == "Codex, to reach its maker · for this run only"


async def test_a_dev_servers_blocks_are_recorded_while_it_runs(web, bench, home):
    art = put(home / "art/fox.txt")
    half = len(str(art))
    in_pieces = f"head -c {half} said >&2; sleep 0.3; tail -c +{half + 1} said >&2"
    tries = f"{FETCH}; cat {art} 2>said; {in_pieces}"
    before = f"require('child_process').execSync({tries!r}, {{stdio: 'inherit'}});"
    put_served_game(bench.folder, before=before)
    await bench.chat.workspace.live.start()
    await until(lambda: len(read_blocks(bench.game.id)) == 2)
    assert {each[1:4] for each in read_blocks(bench.game.id)} == {
        ("The dev server", "site", "art.example.test"),
        ("The dev server", "read", str(art)),
    }


async def test_only_what_a_card_could_offer_is_allowed(bench, safety, home):
    art, key = put(home / "art/fox.txt"), put(home / ".ssh/id_ed25519")
    set_rules(deny=["Domain(denied.test)"], ask=["Domain(asked.test)"])
    never = [
        ("agent", "read", str(key)),
        ("agent", "read", str(home)),
        ("agent", "site", "denied.test"),
        ("agent", "site", "asked.test"),
        ("page", "site", "denied.test"),
        ("page", "site", "localhost:8000"),
        ("script", "site", "art.example.test"),
    ]
    for role, kind, target in never:
        with pytest.raises(StudioError, match="no longer"):
            await safety.allow(
                BlockedAccess(role, "", kind, target, 0), AccessRequest(kind, target)
            )
    assert safety.policy().granted == set()
    assert sites(safety) == set()

    block = BlockedAccess("agent", "", "write", str(art.with_name("new.txt")), 0)
    shown = (await safety.offer(block, safety.policy())).need
    assert shown == AccessRequest("write", str(art.parent))
    await safety.allow(block, shown)
    assert "Can change ~/art" in [each.title for each in summarize_access(safety.policy())]


async def test_the_words_follow_the_profile_and_name_no_secrets_value(bench, safety, monkeypatch):
    monkeypatch.setenv("SCORES", "canary-value")
    profile = "[sandbox]\nread_only = true\n"
    profile += '[[grants]]\nname = "SCORES"\nsource = "environment"'
    bench.chat.use_profile(make_profile(profile))
    set_rules(deny=["Read(notes)", "Domain(ads.test)"])
    assert [each[:2] for each in summarize_access(safety.policy())][:4] == [
        ("Can read this game, but not change it", "~/Games/game"),
        ("Cannot read", "notes"),
        ("Cannot reach", "ads.test"),
        ("Its commands are given secrets", "SCORES"),
    ]


async def test_the_record_is_bounded_masked_and_lasting():
    add_blocks("game", [BlockedAccess("agent", "The agent", "site", "old.test", 1)])
    monitor = AccessMonitor("game", lambda text: text.replace("canary", "[hidden]"))
    for number in range(3 * blocked_log.KEPT):
        monitor.note_page([f"https://me:password@canary{number}.test/?query", "http://["])
        await monitor.until_saved()
    found = await AccessMonitor("game", str).blocks()
    assert len(found) == blocked_log.KEPT + 1
    assert read_blocks("another") == []
    assert (found[0].target, found[-1].target) == ("[hidden]74.test", "old.test")
