import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from studio import __version__
from studio.base.config.settings import Settings, save_settings
from studio.base.errors import StudioError
from studio.cli.arguments import parse_arguments
from studio.core import Studio
from studio.models.choosing import choose_model
from studio.models.services import Service
from tests.support.machine import put, studio_command, studio_process
from tests.support.servers.model_server import Fail, ModelServer, Say
from tests.support.turns import KEY, choice_for, run, write


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    with ModelServer(key=KEY) as started:
        yield started


def flags(server):
    return ["--provider", "openai", "--base-url", server.url, "--model", "m"]


def test_version():
    assert studio_command("--version").stdout == f"Playpen Studio {__version__}\n"


def test_new_makes_a_starter_once(tmp_path):
    assert studio_command("new", tmp_path / "g", "--starter", "puzzle").returncode == 0
    assert (tmp_path / "g/penguin.js").exists()
    again = studio_command("new", tmp_path / "g")
    assert (again.returncode, "already exists" in again.stderr) == (1, True)
    assert not (tmp_path / "g/fox.js").exists()


def test_make_prints_one_event_a_line_and_the_chat_keeps_its_model(server, tmp_path):
    server.steps = [write("notes.md"), "Made."]
    done = studio_command(
        "make", tmp_path / "g", "a fox", *flags(server), "--effort", "low", "--json"
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert all({"seq", "session", "turn", "type"} <= line.keys() for line in lines)
    assert (lines[-1]["type"], lines[-1]["status"]) == ("turn_finished", "completed")
    assert studio_command("make", tmp_path / "g", "bigger").stdout == "Done.\n"
    assert "a fox" in str(server.requests[-1])
    assert server.requests[-1]["reasoning_effort"] == "low"
    studio_command("make", tmp_path / "g", "afresh", "--new-chat")
    assert "a fox" not in str(server.requests[-1])


def test_make_tells_its_steps_and_keeps_a_model_from_driving_the_terminal(server, tmp_path):
    server.steps = [run("false"), "Hi \x1b]0;title\x07there"]
    done = studio_command("make", tmp_path, "a fox", *flags(server))
    assert done.stdout == "Hi ]0;titlethere\n"
    assert done.stderr == "· Running false\n  failed: [Exit status 1]\n"


def test_make_ends_as_canceled_on_ctrl_c(server, tmp_path):
    server.steps = [Say("A long answer", hold=threading.Event())]
    with studio_process("make", tmp_path, "a fox", *flags(server), "--json") as process:
        assert server.holding.wait(30)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert (process.returncode, errors) == (1, "")
    assert json.loads(output.splitlines()[-1])["status"] == "canceled"


def test_expected_failures_are_a_sentence_and_never_a_traceback(server, tmp_path, home):
    server.steps = [Fail(402, "insufficient credits")]
    file = put(tmp_path / "file")
    for words, status, named in [
        (["make", tmp_path, "x", *flags(server)], 1, "credit"),
        (["make", tmp_path, " ", *flags(server)], 1, "empty"),
        (["make", file, "x", *flags(server)], 1, "not a folder"),
        (["make", home, "x", *flags(server)], 1, "home folder"),
        (["make", tmp_path, "x", "--base-url", "ftp://", "--model", "m"], 1, "address"),
        (["make", tmp_path, "x", "--base-url", server.url + "/other/v1"], 1, "address"),
        (["make", tmp_path, "x", "--provider", "nope"], 2, "nope"),
        (["new", tmp_path / "g", "--starter", "nope"], 1, "platformer"),
        (["open", tmp_path / "gone"], 1, "does not exist"),
        ([], 1, "no screen"),
    ]:
        done = studio_command(*words)
        assert (done.returncode, done.stdout) == (status, ""), words
        assert named in done.stderr
        assert len(done.stderr.splitlines()) == 1, done.stderr


def test_commands_without_a_window_never_import_qt(server, tmp_path):
    for words in (["new", tmp_path / "g"], ["make", tmp_path / "g", "x", *flags(server)]):
        done = studio_command(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert done.returncode == 0
        assert "studio.games" in done.stderr
        assert "PySide6" not in done.stderr


def test_the_sandbox_package_needs_nothing_else_of_the_studio():
    code = (
        "import sys, studio.sandbox\n"
        "print(*{m.split('.')[1] for m in sys.modules if m.startswith('studio.')})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "sandbox\n"


async def test_with_no_flags_the_saved_model_is_used_and_else_a_local_one():
    arguments = parse_arguments(["make", "g", "x"])
    async with Studio(services=()) as studio:
        with pytest.raises(StudioError, match="No model is connected"):
            await choose_model(studio, arguments, None)
    with ModelServer() as local:
        async with Studio(services=(Service("o", "O", "ollama", local.url, False),)) as studio:
            assert (await choose_model(studio, arguments, None)).base_url == local.url
            save_settings(Settings(models=(choice_for(local, "anthropic"),)))
            assert (await choose_model(studio, arguments, None)).provider == "anthropic"
