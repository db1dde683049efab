import asyncio
import os
import sys

import pytest

from studio.sandbox import Overlay, ProcessSandbox, Refused, SandboxError
from tests.support.machine import mark, processes_with
from tests.support.servers.sites import Site
from tests.support.waiting import until

FETCH = "import sys, urllib.request as u; print(len(u.urlopen(sys.argv[1]).read()))"
STUDIO = """
import asyncio, pathlib, sys
from studio.sandbox import ProcessSandbox
from studio.sandbox.host import interpreter
from studio.sandbox.windows import machine
interpreter.through_wsl = lambda: True
machine.system_program = lambda name: f"{sys.argv[1]}/{name}"
machine.as_windows = lambda path: pathlib.PureWindowsPath("C:", path)
machine.local_drives = lambda: ["C"]
async def main():
    sandbox = await ProcessSandbox.create(writable_roots=[sys.argv[2]])
    await sandbox.run("read word; echo $word; echo oh >&2", streams="inherit")
    await sandbox.run("echo teed; setsid sleep $(cat mark)", streams="tee")
asyncio.run(main())
"""


def fetch(url):
    return ["python3", "-I", "-c", FETCH, url]


async def test_a_run_has_its_streams_and_status_and_nothing_of_windows(windows, game, monkeypatch):
    monkeypatch.setenv("WSLENV", "MY_TOKEN")
    monkeypatch.setenv("MY_TOKEN", "canary-1")
    (windows.linux_home / ".profile").write_text("PATH=/win/c/usr/bin:$PATH")
    async with await ProcessSandbox.create(writable_roots=[game]) as sandbox:
        data = os.urandom(1 << 20).hex()
        result = await sandbox.run("tee copy; pwd >&2; exit 3", stdin=data, output_cap=1 << 22)
        assert (result.exit_code, result.stderr) == (3, f"/win/c{game}\n")
        assert result.stdout == (game / "copy").read_text() == data

        said = await sandbox.run('echo "$PATH $A"; touch $TMPDIR/note', env={"A": "canary-2"})
        assert ("/win/c" in said.stdout, said.stdout.split()[-1]) == (False, "canary-2")
        assert (sandbox.scratch_dir / "note").exists()
        assert (await sandbox.run(["no-such-program"])).exit_code == 127
        with pytest.raises(Refused, match=f"^{game.parent} cannot be the working folder"):
            await sandbox.run("true", cwd=game.parent)

        async with await sandbox.spawn(["cat"]) as child:
            child.stdin.write(b"ping\n")
            assert await child.stdout.readline() == b"ping\n"
            child.stdin.close()
            assert (await child.wait()).exit_code == 0
    assert "canary-" not in str(windows.calls)
    assert {call["env"]["PATH"] for call in windows.calls} == {str(windows.system)}


async def test_a_timeout_a_cancel_and_a_close_each_end_the_tree(sandbox):
    word = mark()
    tree = f"setsid sleep {word} & yes"
    assert (await sandbox.run(tree, timeout=0.2)).timed_out
    assert not processes_with(word)
    task = asyncio.create_task(sandbox.run(tree))
    await until(lambda: processes_with(word))
    task.cancel()
    await asyncio.wait([task])
    assert (task.cancelled(), processes_with(word)) == (True, [])
    await sandbox.spawn(tree)  # Nobody reads it.
    assert (await sandbox.run("echo free")).stdout == "free\n"
    await sandbox.close()
    assert not processes_with(word)


async def test_inherited_streams_pass_through_and_the_tree_dies_with_the_studio(windows, game):
    word, pipe = mark(), asyncio.subprocess.PIPE
    (game / "mark").write_text(word)
    studio = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", STUDIO, windows.system, game), stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        studio.stdin.write(b"typed\n")
        assert await studio.stderr.readline() == b"oh\n"
        assert [await studio.stdout.readline() for _ in range(2)] == [b"typed\n", b"teed\n"]
        await until(lambda: processes_with(word))
    finally:
        studio.kill()
        await studio.communicate()
    await until(lambda: not processes_with(word) and os.listdir(game) == ["mark"])


async def test_when_wsl_stops_runs_fail_and_the_sandbox_is_closed(sandbox):
    child = await sandbox.spawn(["sleep", mark()])
    sandbox._enforcer._session.link.hang_up()
    await until(lambda: sandbox.closed and not child.running)
    with pytest.raises(SandboxError, match="closed"):
        await sandbox.run("true")


async def test_only_opened_sites_are_reached_and_windows_dials_them(sandbox, monkeypatch):
    with Site() as site:
        refused = await sandbox.run(fetch(site.url))
        assert [(each.kind, each.target) for each in refused.violations] == [("network", site.host)]
        direct = await sandbox.run(fetch(site.url), env={"no_proxy": "*"})
        assert (direct.exit_code, site.connections) == (1, 0)
        with sandbox.open_domains([site.host]):
            sandbox.open_domains([site.host]).close()
            assert (await sandbox.run(fetch(f"{site.url}mib/8"))).stdout == f"{8 << 20}\n"
        assert "403" in (await sandbox.run(fetch(site.url))).stderr

    with Site("127.0.0.1") as own:
        by_name = Overlay(allowed_domains=["localhost"])
        url = f"http://localhost:{own.port}/"
        result = await sandbox.run(fetch(url), overlay=by_name, env={"no_proxy": ""})
        assert ("this computer" in result.violations[0].detail, own.connections) == (True, 0)


async def test_windows_company_proxy_is_used(windows, monkeypatch):
    with Site() as company, Site("127.0.0.3") as site:
        monkeypatch.setenv("HTTP_PROXY", company.url)
        async with await ProcessSandbox.create(allowed_domains=[site.host]) as sandbox:
            assert (await sandbox.run(fetch(site.url))).stdout == "5\n"
        assert ([path for path, _ in company.requests], site.connections) == ([site.url], 0)


async def test_ports_cross_in_both_directions_on_qts_loop(qapp, windows):
    async def greet(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nabc")
        writer.close()

    async with await ProcessSandbox.create() as sandbox:
        listener = sandbox.listen(4321)
        assert listener.getsockname() == ("127.0.0.1", 4321)
        with pytest.raises(Refused, match="4321"):
            sandbox.listen(4321)
        async with await asyncio.start_server(greet, sock=listener):
            assert (await sandbox.run(fetch("http://127.0.0.1:4321/"))).stdout == "3\n"
        assert "refused" in (await sandbox.run(fetch("http://127.0.0.1:4321/"))).stderr

        shout = (
            "import socket; s = socket.create_server(('127.0.0.1', 5173)); print(flush=True); "
            "c = s.accept()[0]; c.sendall(c.makefile('rb').read().upper()); input()"
        )
        async with await sandbox.spawn(["python3", "-c", shout]) as child:
            await child.stdout.readline()
            with sandbox.expose(5173) as exposed:
                reader, writer = await asyncio.open_connection("127.0.0.1", exposed.port)
                writer.write(b"half closed")
                writer.write_eof()
                assert await reader.readexactly(11) == b"HALF CLOSED"
            assert await reader.read() == b""
            writer.close()
