"""The sandbox's main promises, on whichever system runs this.

Commands use only sh, curl and Node. On Windows they run inside WSL, so a path is either relative
to the game or a whole `Path` argument.
"""

import asyncio
import socket
import sys
import urllib.request

import pytest

from studio.sandbox import Overlay, ProcessSandbox, Refused
from studio.sandbox.host.recovery import put_back
from tests.support.servers.sites import Site

CANARY = "canary-7d03be42"
NAMES = [".claude", ".CLAUDE", ".mcp.json", ".codex", ".vscode", ".envrc", "OpenCode.jsonc"]
CURL = ["curl", "-sSf", "--max-time", "20"]
THROUGH_PROXY = [*CURL, "--noproxy", ""]
DIRECT = [*CURL, "--noproxy", "*"]

SERVER = """
require("http").createServer((_, reply) => reply.end("from inside"))
  .listen(0, "127.0.0.1", function () { console.log(this.address().port) })
"""
# Its child leaves the session, and stays connected to the test for as long as it lives.
DETACHES = """
const [port, ending] = process.argv.slice(1)
const stays = `require("net").connect(${port}, "127.0.0.1", () => process.send(1))`
const how = { detached: true, stdio: ["ignore", "ignore", "ignore", "ipc"] }
require("child_process").spawn(process.execPath, ["-e", stays], how)
  .on("message", () => ending === "exit" ? process.exit(0) : console.log("detached"))
"""


def put(path, text=CANARY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_to(path):
    return ["sh", "-c", 'printf changed > "$1"', "sh", path]


def fetch(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/", timeout=20) as reply:
        return reply.read()


@pytest.fixture
def game(home):
    folder = home / "Games" / "fox [1] é"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def usual_rules(game):
    return {"writable_roots": [game], "games_root": game.parent}


@pytest.fixture
def site():
    with Site("127.0.0.1") as started:  # The only loopback address that macOS has.
        yield started


async def test_a_run_gives_its_input_output_and_status(box):
    result = await box.run("cat; printf oops >&2; exit 3", stdin="héllo")
    assert (result.stdout, result.stderr, result.exit_code) == ("héllo", "oops", 3)
    assert (await box.run(["no-such-program-here"])).exit_code == 127
    assert result.sandboxed
    assert (box.capabilities.files, box.capabilities.network) == (True, True)


async def test_only_the_game_can_be_read_and_changed(box, game, home):
    put(game / "own.txt", "own")
    assert (await box.run("cat own.txt && printf new > made.txt")).stdout == "own"
    assert (game / "made.txt").read_text() == "new"
    for path in put(home / "diary.txt"), put(game.parent / "other" / "main.js"):
        assert CANARY not in (await box.run(["cat", path])).stdout
        assert (await box.run(write_to(path))).exit_code != 0
        assert path.read_text() == CANARY


async def test_secrets_stay_closed_under_an_opened_folder(create, home):
    notes, key = put(home / "notes.txt", "notes"), put(home / ".ssh" / "id_ed25519")
    box = await create(readable_roots=[home])
    assert (await box.run(["cat", notes])).stdout == "notes"
    assert (await box.run(write_to(notes))).exit_code != 0
    for spelling in key, home / ".SSH" / "id_ed25519":
        result = await box.run(["cat", spelling])
        assert (result.exit_code, result.stdout) == (1, "")


async def test_a_deny_beats_the_opening_and_cannot_be_moved_away(create, game):
    kept, hidden = put(game / "art" / "kept.txt"), put(game / "hidden.txt")
    box = await create(deny_write=[kept], deny_read=[hidden])
    await box.run("printf x > art/kept.txt; mv art moved; mv hidden.txt shown; printf x > art/new")
    assert (kept.read_text(), (game / "art" / "new").read_text()) == (CANARY, "x")
    assert CANARY not in (await box.run("cat hidden.txt shown")).stdout


async def test_no_protected_name_is_left_in_a_game(box, game):
    plant = 'for name; do mkdir -p "$name" "deep/$name"; printf x > "$name/planted"; done'
    await box.run(["sh", "-c", plant, "sh", *NAMES])
    assert [path.name for path in game.iterdir()] == ["deep"]
    assert all((game / "deep" / name).is_dir() for name in NAMES)


async def test_existing_agent_settings_can_be_read_but_not_changed(box, game):
    settings = put(game / ".claude" / "settings.json")
    script = "printf x > .claude/settings.json; mv .claude old; cat .claude/settings.json"
    assert (await box.run(script)).stdout == settings.read_text() == CANARY


async def test_a_game_made_during_the_run_is_protected_too(create, game):
    box = await create(writable_roots=[game.parent])
    await box.run("mkdir later && printf x > later/main.js; mkdir later/.claude")
    assert [path.name for path in (game.parent / "later").iterdir()] == ["main.js"]


async def test_a_hook_in_a_new_repository_is_quarantined_and_can_be_put_back(box, game):
    result = await box.run("mkdir -p .git/hooks && printf x > .git/hooks/pre-commit")
    (taken,) = [each for each in result.violations if each.kind == "quarantine"]
    assert not (game / ".git" / "hooks" / "pre-commit").exists()
    await asyncio.to_thread(put_back, taken.quarantine_id)
    assert (game / ".git" / "hooks" / "pre-commit").read_text() == "x"


async def test_git_opens_only_when_asked_and_its_hooks_never(box, game):
    config = put(game / ".git" / "config", "[core]\n")
    (game / ".git" / "hooks").mkdir()
    script = "for f in index config hooks/pre-commit; do printf x > .git/$f && echo $f; done"
    assert (await box.run(script)).stdout == ""
    assert (await box.run(script, overlay=Overlay(git_writable=True))).stdout == "index\n"
    assert config.read_text() == "[core]\n"


async def test_the_environment_and_the_private_folders_are_the_sandboxes_own(
    create, home, monkeypatch
):
    monkeypatch.setenv("SOME_TOKEN", CANARY)
    box = await create()
    script = 'printf a > "$HOME/a" && printf b > "$TMPDIR/b" && printf c > "$XDG_CACHE_HOME/c"'
    assert (await box.run(script)).exit_code == 0
    script = 'cat "$HOME/a" "$TMPDIR/b" "$XDG_CACHE_HOME/c"; printf "$GIVEN$SOME_TOKEN"'
    assert (await box.run(script, env={"GIVEN": "d"})).stdout == "abcd"
    assert not (home / "a").exists()


async def test_a_site_is_reached_only_through_the_proxy_and_while_it_is_open(box, site):
    refused = await box.run([*THROUGH_PROXY, site.url])
    assert ("network", site.host) in [(each.kind, each.target) for each in refused.violations]
    with box.open_domains([site.host]):
        assert (await box.run([*DIRECT, site.url])).exit_code != 0
        offline = await box.run([*THROUGH_PROXY, site.url], overlay=Overlay(offline=True))
        assert (offline.stdout, site.connections) == ("", 0)
        assert (await box.run([*THROUGH_PROXY, site.url])).stdout == "hello"
    assert (await box.run([*THROUGH_PROXY, site.url])).exit_code != 0


async def test_an_exposed_server_answers_the_host_and_the_next_run(box):
    async with await box.spawn(["node", "-e", SERVER]) as server:
        port = int(await server.stdout.readline())
        with box.expose(port) as exposed:
            assert await asyncio.to_thread(fetch, exposed.port) == b"from inside"
            assert (await box.run([*DIRECT, f"http://127.0.0.1:{port}/"])).stdout == "from inside"


async def test_exposing_a_port_never_opens_a_server_of_the_host(box, site):
    with box.expose(site.port) as exposed:
        assert (await box.run([*DIRECT, site.url])).exit_code != 0
        with pytest.raises(OSError, match=r"."):
            await asyncio.to_thread(fetch, exposed.port)
    assert site.requests == []
    assert await asyncio.to_thread(fetch, site.port) == b"hello"


async def test_the_host_can_serve_a_run(box):
    def answer(listener: socket.socket):
        listener.settimeout(20)
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhi")

    with box.listen() as listener:
        asking = box.run([*DIRECT, f"http://127.0.0.1:{listener.getsockname()[1]}/"])
        result, _ = await asyncio.gather(asking, asyncio.to_thread(answer, listener))
    assert result.stdout == "hi"


@pytest.mark.parametrize("ending", ["exit", "stop", "close"])
async def test_a_detached_child_ends_with_its_run(box, ending):
    with box.listen() as listener:
        listener.settimeout(20)
        port = str(listener.getsockname()[1])
        async with await box.spawn(["node", "-e", DETACHES, port, ending]) as child:
            line, _ = await asyncio.to_thread(listener.accept)
            with line:
                line.settimeout(20)
                if ending != "exit":
                    assert await child.stdout.readline() == b"detached\n"
                await {"exit": child.wait, "stop": child.stop, "close": box.close}[ending]()
                assert await asyncio.to_thread(line.recv, 1) == b""


async def test_time_and_memory_limits_end_a_run(box):
    assert (await box.run("sleep 60", timeout=0.2)).timed_out
    fill = "const kept = Buffer.alloc(process.argv[1] << 20, 1); setTimeout(() => kept, %d)"
    small = await box.run(["node", "-e", fill % 100, "1"], memory_mib=150)
    large = await box.run(["node", "-e", fill % 60000, "200"], memory_mib=150)
    assert (small.exit_code, [each.kind for each in large.violations]) == (0, ["memory"])


async def test_the_whole_home_folder_is_refused_as_a_game(create, home):
    spellings = [home] if sys.platform == "linux" else [home, home.with_name(home.name.upper())]
    for spelling in spellings:
        with pytest.raises(Refused):
            await create(writable_roots=[spelling])


async def test_mktemp_makes_its_files_in_the_scratch_folder(tmp_path):
    async with await ProcessSandbox.create(writable_roots=[tmp_path]) as sandbox:
        result = await sandbox.run("mktemp && mktemp -d && mktemp -dt own.XXXX && mktemp here.XXXX")
        made = [path.is_dir() for path in sandbox.scratch_dir.iterdir()]
    assert (result.exit_code, sorted(made)) == (0, [False, True, True]), result.stderr
    assert [path.name[:5] for path in tmp_path.iterdir()] == ["here."]
