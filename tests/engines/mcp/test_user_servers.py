"""The user's MCP servers, through real turns in real sandboxes."""

import json
import subprocess
import sys

import pytest

from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.records import events
from studio.engines.mcp import process
from studio.engines.mcp.config import (
    McpServerConfig,
    load_servers,
    remove_server,
    save_server,
    servers_path,
)
from studio.engines.mcp.tool_adapter import adapt_result, adapt_tools
from studio.guard.profiles import load_profile, narrowed
from tests.support.agents import put_on_path, use_agent
from tests.support.guarding import make_profile
from tests.support.machine import CANARY, processes_with, put
from tests.support.servers.mcp import add_server
from tests.support.servers.model_server import Call
from tests.support.servers.sites import Site
from tests.support.turns import choice_for, run
from tests.support.verdicts import add_guardrail, allow, deny, rewrite
from tests.support.waiting import until

SECRET = "made-up-secret-7c1d9e2f"
ECHO = Call("mcp__box__echo", {"word": "é"})


def shell(command, server="box"):
    return Call(f"mcp__{server}__shell", {"command": command})


def offered(bench):
    names = [tool["function"]["name"] for tool in bench.server.requests[-1].get("tools", [])]
    return [name for name in names if name.startswith("mcp__")]


def notices(bench):
    return "\n".join(each.text for each in bench.of(events.Notice))


def use_profile(bench, name, text=None):
    if text is not None:
        make_profile(text, name)
    bench.chat.use_profile(name)


async def test_a_server_has_its_own_sites_folders_and_secrets_and_no_others(bench, home):
    put(bench.folder / "plan.txt")
    put(home / "Games/sounds/list.txt", "boing")
    put(home / "private.txt")
    bench.studio.secrets.keep_until_quit("mcp/box", "TOKEN", SECRET)
    with Site() as mine, Site() as theirs:
        more = {"env": ("Mood=calm",), "secrets": ("TOKEN",), "folders": ("~/Games",)}
        tags = [add_server(hosts=(mine.host,), **more), add_server("other", hosts=(theirs.host,))]
        add_server("off", enabled=False)
        fetch = f"echo $Mood $TOKEN; curl -sf {mine.url}mine; curl -sf {theirs.url}theirs; true"
        files = (
            f"cat {home}/Games/sounds/list.txt {home}/private.txt {bench.folder}/plan.txt;"
            f"touch {home}/Games/sounds/new {bench.folder}/new; echo kept > note"
        )
        steps = [ECHO, shell(fetch), shell(fetch, "other"), run(fetch), shell(files)]
        echoed, box, other, command, read, drawn, unknown = await bench.results(
            *steps, Call("mcp__box__draw_it"), Call("mcp__off__echo")
        )
    assert (echoed.status, echoed.text) == ("ok", '{"word":"é"}')
    assert [path for site in (mine, theirs) for path, _ in site.requests] == ["/mine", "/theirs"]
    assert box.text.startswith("calm [")
    assert (other.text, "calm" in command.text) == ("\nhello", False)
    assert SECRET not in bench.server.heard() + repr(bench.seen)
    assert ("boing" in read.text, CANARY in read.text) == (True, False)
    assert not list(home.glob("Games/*/new"))
    assert (process.home_of("box") / "note").read_text() == "kept\n"
    assert [each.media_type for each in drawn.pictures] == ["image/png"]
    assert (unknown.status, "no tool" in unknown.text) == ("error", True)
    assert (len(offered(bench)), notices(bench)) == (16, "")
    assert not any(map(processes_with, tags))


async def test_a_server_that_will_not_start_is_a_notice_and_the_others_work(bench):
    bench.studio.secrets.keep_until_quit("mcp/crash", "TOKEN", SECRET)
    tags = [add_server(mode="stateless"), *(add_server(mode, mode) for mode in ("flood", "odd"))]
    tags += [add_server(name, name, secrets=("TOKEN",)) for name in ("crash", "keyless")]
    save_server(McpServerConfig("absent", "no-such-program"))
    assert [each.status for each in await bench.results(ECHO)] == ["ok"]
    for words in (
        "“crash” ended unexpectedly, with exit status 3. It said: “Bad token [",
        "“flood” sent a flood",
        "“keyless” needs the secret TOKEN",
        "no-such-program",
        "2 of the tools of the MCP server “odd”",
    ):
        assert words in notices(bench)
    assert not any(map(processes_with, tags))


async def test_a_hang_at_the_start_and_a_broken_file_are_notices(bench, monkeypatch):
    monkeypatch.setattr(process, "START_SECONDS", 0.2)
    tag = add_server(mode="hang")
    await bench.results()
    assert ("did not answer in time" in notices(bench), processes_with(tag)) == (True, [])
    servers_path().write_text("version = 1\n[[servers]\n")
    await bench.results()
    assert "at line 2" in notices(bench)


async def test_a_failed_call_is_a_result_and_the_server_starts_afresh_a_few_times(bench):
    tag = add_server()
    names = ("refuse", "crash", "flood", "echo", "nonsense", "echo")
    results = await bench.results(Call(ECHO.name, "[1]"), *(Call(f"mcp__box__{n}") for n in names))
    expected = ("not right", "No such sound.", "status 7", "16 MiB", "{}", "cannot read", "keeps")
    for result, words in zip(results, expected, strict=True):
        assert (words in result.text, result.status == "ok") == (True, words == "{}"), result
    assert processes_with(tag) == []


async def test_a_call_that_hangs_is_ended_by_stop_or_its_time_limit(bench, monkeypatch):
    tag = add_server()
    ending = bench.start(Call("mcp__box__hang"))
    await until((process.home_of("box") / "hanging").exists)
    assert processes_with(tag)
    await bench.chat.stop()
    assert ((await ending).status, processes_with(tag)) == ("canceled", [])
    monkeypatch.setattr(process, "CALL_SECONDS", 0.1)
    [result] = await bench.results(Call("mcp__box__hang"))
    assert "did not answer in time" in result.text


async def test_profiles_decide_which_servers_start_and_which_tools_run(bench):
    add_server()
    add_server("far", "crash", hosts=("far.invalid",))  # If it were started, a notice would say so.
    for name, text, tools in (
        ("read-only", None, []),
        ("hermetic", None, []),
        ("frozen", "sandbox.read_only = true", []),
        ("one", "tools = ['MCP__box__echo']\nsandbox.read_only = true", [ECHO.name]),
    ):
        use_profile(bench, name, text)
        echoed, refused = await bench.results(ECHO, shell("true"))
        assert (offered(bench), notices(bench)) == (tools, "")
        assert (echoed.status == "ok", refused.status) == (bool(tools), "error")
    use_profile(bench, "offline", "tools = ['mcp']\nsandbox.network = false")
    await bench.results()
    assert (len(offered(bench)), "“far” needs sites" in notices(bench)) == (8, True)

    assert narrowed(load_profile("offline"), tools=["mcp__box"]).has_server_tool(ECHO.name)
    assert not narrowed(load_profile("offline"), tools=["mcp__bo"]).has_server_tool(ECHO.name)
    with pytest.raises(StudioError, match="cannot add"):
        narrowed(load_profile("one"), tools=["mcp__box"])


async def test_careful_asks_before_each_call_and_a_new_deny_holds_from_the_next(bench):
    with Site() as site:
        add_server(hosts=(site.host,))
        use_profile(bench, "careful")
        ending = bench.start(
            *(shell(f"curl -s {site.url}{name}") for name in ("no", "yes", "late"))
        )
        for count, choice in enumerate(("no", "once", "once"), 1):
            await until(lambda count=count: len(bench.of(events.ApprovalRequested)) == count)
            card = bench.of(events.ApprovalRequested)[-1]
            assert site.url in card.question.shown
            if count == 3:
                put(config_file("rules.toml"), f"deny = ['Domain({site.host})']")
            bench.chat.approvals.answer(card.id, choice)
        assert (await ending).status == "completed"
    assert [path for path, _ in site.requests] == ["/yes"]


async def test_a_hook_can_block_a_servers_tools_and_a_small_context_is_told_of(bench):
    add_server()
    hook = "[[scripts]]\nkind = 'tool-start'\nfile = 'no.sh'\ntools = ['mcp__box']\n"
    put(config_file("hooks") / "hooks.toml", hook)
    put(config_file("hooks") / "no.sh", """echo '{"block": "Not today."}'""")
    bench.choice = choice_for(bench.server, context_tokens=4096)
    [result] = await bench.results(ECHO)
    assert (result.status, "Not today." in result.text) == ("error", True)
    assert "of your 8 MCP tools fit" in notices(bench)


async def test_guardrails_judge_a_servers_calls_and_results(bench):
    add_server()
    add_guardrail("g", ["pre_tool", "post_tool"], "transform")
    refused, changed, withheld = await bench.results(
        *(shell("touch ran"), deny("Not that.")),
        *(ECHO, rewrite('{"word": "fox"}'), allow()),
        *(shell("touch allowed; echo $((6 * 7))-walruses"), allow(), deny("Not shown.")),
    )
    assert (refused.status, "Not that." in refused.text) == ("error", True)
    assert changed.text.startswith('{"word":"fox"}')
    assert "Not shown." in withheld.text
    assert "42-walruses" not in json.dumps(bench.server.requests[-1])
    assert [each.name for each in process.home_of("box").glob("[ar]*")] == ["allowed"]


async def test_another_makers_agent_gets_the_same_tools(bench, monkeypatch):
    put_on_path(monkeypatch)
    tag = add_server()
    use_agent(bench, "claude", "anthropic")
    [result] = await bench.results(Call(f"mcp__studio__{ECHO.name}", ECHO.arguments))
    assert (result.name, result.text, processes_with(tag)) == (ECHO.name, '{"word":"é"}', [])


def test_with_no_servers_the_built_in_agent_loads_no_client():
    code = (
        "import sys, studio.engines.builtin.engine; print([m for m in sys.modules if '.mcp.' in m])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == "['studio.engines.mcp.user_servers']"


def test_a_servers_tools_and_results_are_made_fit_for_any_provider():
    shape = {"type": "object"}
    tools = [{"name": name, "inputSchema": shape} for name in ("a.b", "A b", "x" * 99, "x" * 98)]
    tools += [
        {"name": "either", "description": "a secret \ud800", "inputSchema": shape | {"oneOf": []}},
        {"name": "leak", "inputSchema": shape | {"title": "secret"}},
        {"name": "huge", "inputSchema": shape | {"title": "x" * 30_000}},
    ]
    specs = [each.spec for each in adapt_tools("s", tools, lambda t: t.replace("secret", "***"))]
    assert len({spec.name for spec in specs}) == len(specs) == 5
    assert max(len(f"mcp__studio__{spec.name}") for spec in specs) == 64
    assert (specs[4].description, specs[4].parameters) == ("a *** ?", shape | {"properties": {}})
    odd = adapt_result({"content": [7, {"type": "image", "mimeType": "image/png", "data": "AAAA"}]})
    assert (odd.text.count("left out"), odd.pictures) == (2, ())
    assert json.loads(adapt_result({"structuredContent": {"a": 1}}).text) == {"a": 1}
    assert not adapt_result({"content": "x"}).ok


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_reads_as_people_save_it_and_keeps_their_comments(encoding):
    text = "# Mine\r\n[[Servers]]\r\nName = 'Box'\r\nCOMMAND = 'node' # New\r\nenv = ['Ab = c=d']"
    put(servers_path(), text.encode(encoding))
    [entry] = load_servers()
    assert (entry.name, entry.variables) == ("box", {"Ab": "c=d"})
    changed = [McpServerConfig("box", "deno", enabled=False), McpServerConfig("two", "x", ('"\\',))]
    for each in changed:
        save_server(each)
    assert list(load_servers()) == changed
    assert all(comment in servers_path().read_text() for comment in ("# Mine", "# New"))
    remove_server("box")
    assert list(load_servers()) == changed[1:]


def test_a_mistake_in_the_file_is_named_and_the_file_is_left_alone():
    for more, words in (
        (f"env = ['GITHUB_TOKEN={SECRET}']", "belongs with the secrets"),
        (f"env = ['{SECRET}']", "NAME=VALUE"),
        ("secrets = ['OPENAI_API_KEY']", "model's key"),
        ("env = ['LD_PRELOAD=x']", "load code"),
        ("folders = ['here']", "full path"),
        ("hosts = ['https://a.invalid/b']", "a.invalid"),
        ("url = 'x'", "no setting `url`"),
        ("[[servers]]\nname = 'A'\ncommand = 'y'", "two servers"),
        ("[[servers]]\nname = '../b'\ncommand = 'y'", "a server’s name"),
    ):
        put(servers_path(), text := f"[[servers]]\nname = 'a'\ncommand = 'x'\n{more}")
        with pytest.raises(StudioError, match=words) as caught:
            save_server(McpServerConfig("new", "x"))
        assert (SECRET in str(caught.value), servers_path().read_text()) == (False, text)
    put(servers_path(), "version = 2")
    with pytest.raises(StudioError, match="newer"):
        load_servers()
