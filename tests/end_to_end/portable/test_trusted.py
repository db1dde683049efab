import asyncio
import contextlib
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from studio.runtimes.web.driver.process_usage import usage_of
from studio.sandbox import Refused
from studio.sandbox.host.outside import own_browser
from studio.sandbox.host.outside.own_browser import OwnBrowser
from studio.sandbox.host.outside.trusted import run_trusted, windows_argv
from tests.end_to_end.portable.users import PYTHON
from tests.support.machine import put

ENV = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
# A grandchild that holds a connection to the test for as long as it lives.
FAMILY = """import subprocess, sys
port, then = input().split()
code = f"import socket; s = socket.create_connection(('127.0.0.1', {port})); print(flush=True); "
child = subprocess.Popen([sys.executable, "-c", code + "s.recv(1)"], stdout=subprocess.PIPE)
child.stdout.readline()
then == "leave" or child.wait()
"""
STUDIO = """import asyncio, os, sys
from studio.sandbox.host.outside.own_browser import OwnBrowser
os.geteuid = lambda: 1000
async def main():
    browser = await OwnBrowser.start(sys.argv[2:], cwd=".", env=os.environ)
    await browser.exchange(f"{sys.argv[1]}\\n".encode(), 1)
asyncio.run(main())
"""


@pytest.fixture
def ordinary(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)


async def browse(code, line="", env=ENV, limit=1000):
    browser = await OwnBrowser.start([PYTHON, "-I", "-c", code], cwd=".", env=env)
    try:
        return await browser.exchange(f"{line}\n".encode(), limit), await browser.ending()
    finally:
        await browser.stop()


async def test_a_trusted_program_gives_its_lines_and_its_status():
    said = "\ufeff狐\r\n10%\r20%\n\n".encode() + b"\xff\n" + "0x80370102".encode("utf-16-le")
    code, lines = f"import os; os.write(1, {said!r}); exit(3)", []
    assert await run_trusted([PYTHON, "-c", code], lines.append) == 3
    assert lines == ["狐", "10%", "20%", "", "\ufffd", "0x80370102"]


async def test_a_script_is_found_on_the_path_and_never_in_the_working_folder(game, monkeypatch):
    for folder in ("tools", "."):
        put(game / folder / "npm", f"#!/bin/sh\necho {folder} $1", 0o755)
        put(game / folder / "npm.cmd", f"@echo {folder} %1")
    monkeypatch.chdir(game)
    lines, path = [], os.pathsep.join([".", str(game / "tools")])
    assert await run_trusted(["npm", "get"], lines.append, path=path) == 0
    assert lines == ["tools get"]
    assert windows_argv(["npm", "a b"], path.split(os.pathsep))[0] == str(game / "tools/npm.cmd")
    with pytest.raises(FileNotFoundError):
        windows_argv(["npm"], ["."])


@pytest.mark.parametrize("word", ["a&calc", "%PATH%", '"', "a\nb"])
def test_a_batch_file_gets_nothing_that_cmd_would_obey(game, word):
    put(game / "npm.cmd"), put(game / "node.exe")
    with pytest.raises(OSError, match="batch file"):
        windows_argv(["npm", word], [str(game)])
    assert windows_argv(["node", word], [str(game)]) == [str(game / "node.exe"), word]


async def test_the_browser_inherits_nothing_and_its_output_is_bounded(ordinary, monkeypatch):
    monkeypatch.setenv("SECRET", "canary")
    code = """import os, sys
print(input(), os.environ.get('SECRET'), os.environ['GIVEN'], 'x' * 2000, flush=True)
sys.exit('y' * 200_000 + 'end')"""
    answer, ending = await browse(code, "job", env=ENV | {"GIVEN": "yes"}, limit=14)
    assert (ending.status, answer) == (1, b"job None yes x")
    assert (ending.stderr_tail.split("y")[-1].strip(), len(ending.stderr_tail)) == ("end", 4096)


@pytest.mark.parametrize("how", ["its own end", "cancel", "the studio is killed"])
async def test_the_browsers_whole_tree_ends(ordinary, how):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        order = f"{listener.getsockname()[1]} {'leave' if how == 'its own end' else 'stay'}"
        if how == "the studio is killed":
            env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            studio = subprocess.Popen([PYTHON, "-c", STUDIO, order, PYTHON, "-c", FAMILY], env=env)
        else:
            task = asyncio.create_task(browse(FAMILY, order))
        grandchild, _ = await asyncio.to_thread(listener.accept)
    with grandchild:
        if how == "its own end":
            assert (await task)[1].status == 0
        elif how == "cancel":
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        else:
            studio.kill()
            studio.wait()
        grandchild.settimeout(30)
        with contextlib.suppress(ConnectionResetError):
            assert grandchild.recv(1) == b""


async def test_root_gets_no_browser(monkeypatch, game):
    monkeypatch.setattr(own_browser, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(os, "geteuid", lambda: 0, raising=False)
    with pytest.raises(Refused, match="root"):
        await browse(f"open({str(game / 'ran')!r}, 'w')")
    assert list(game.iterdir()) == []


def test_a_processs_work_and_size_are_measured():
    code = """import time
held = b'x' * (100 << 20)
while time.process_time() < 0.3: pass
print(flush=True); input()"""
    pipe = subprocess.PIPE
    with subprocess.Popen([PYTHON, "-c", code], stdin=pipe, stdout=pipe) as process:
        process.stdout.readline()
        usage = usage_of(process.pid)
        process.communicate(b"\n")
    assert 0.25 < usage.seconds < 10
    assert 100 <= usage.memory >> 20 < 200
    assert usage_of(0) is None


async def test_a_fixed_command_gets_the_users_settings_but_no_model_key(monkeypatch):
    for name in ("STUDIO_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "A_SETTING"):
        monkeypatch.setenv(name, "canary")
    lines, code = [], "import os; print(*(n for n, v in os.environ.items() if v == 'canary'))"
    assert await run_trusted([sys.executable, "-c", code], lines.append) == 0
    assert lines == ["A_SETTING"]
